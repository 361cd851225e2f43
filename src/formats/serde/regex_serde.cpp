#include "common/error.h"
#include "common/properties.h"
#include "formats/serde/value_serde.h"
#include "types/cast.h"
#include "types/regex.h"

namespace skep {
namespace {

// Hive uses Java's own parsers here, which are stricter than CAST.
Value FromGroup(std::string_view text, const Type& type, const TimeZone& zone) {
  if (type.Is(TypeKind::kBoolean)) return Value::Boolean(EqualsIgnoreCase(text, "true"));
  if (type.IsInteger() && text.find_first_not_of("+-0123456789") != std::string_view::npos)
    return {};
  return CastValue(Value::Bytes(std::string(text)), TypeKind::kString, type, zone);
}

// Each group of `input.regex` is a column. A line that does not match in full is a row of NULLs.
class RegexRows final : public ValueSerDe {
  RecordParser Parser(const FormatOptions& options,
                      const std::vector<bool>& wanted) const override {
    const auto pattern = Lookup(options.properties, "input.regex");
    if (!pattern)
      throw Error(ErrorCode::kInvalidSetting, "RegexSerDe needs the property input.regex");
    const bool ignores_case = IsTrue(options.properties, "input.regex.case.insensitive");
    auto regex = std::make_shared<Regex>(
        fmt::format(R"((?s{})\A(?:{})\z)", ignores_case ? "i" : "", *pattern));
    if (regex->group_count() != options.declared.size()) {
      throw Error(ErrorCode::kSchemaMismatch, "input.regex has {} groups for {} columns",
                  regex->group_count(), options.declared.size());
    }
    for (const Field& column : options.declared) {
      if (column.type.IsNested()) {
        throw Error(ErrorCode::kUnsupported, "RegexSerDe cannot read {}", column.type);
      }
    }
    return [regex = std::move(regex), columns = options.declared, zone = options.zone, wanted](
               std::string_view record, Row& row, std::string& fault) {
      regex->Start(record);
      if (!regex->Find()) {
        fault = fmt::format("all columns: {:.60?} does not match input.regex.", record);
        return;
      }
      for (int64_t i = 0; i < std::ssize(row); ++i) {
        const auto group = wanted[i] ? regex->Group(i + 1) : std::nullopt;
        if (!group) continue;
        row[i] = FromGroup(*group, columns[i].type, zone);
        if (row[i].IsNull() && !group->empty() && fault.empty()) {
          fault = DescribeUnparsed(columns[i].name, *group, columns[i].type);
        }
      }
    };
  }

  RecordPrinter Printer(const FormatOptions& /*options*/) const override {
    throw Error(ErrorCode::kUnsupported, "RegexSerDe cannot write rows")
        .Remedy("LOAD DATA can add files to the table.");
  }
};

}  // namespace

const SerDe& RegexSerDe() {
  static const RegexRows kSerDe;
  return kSerDe;
}

}  // namespace skep
