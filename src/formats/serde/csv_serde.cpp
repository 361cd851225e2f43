#include "common/error.h"
#include "common/properties.h"
#include "formats/serde/value_serde.h"
#include "types/cast.h"

namespace skep {
namespace {

struct CsvSyntax {
  explicit CsvSyntax(const Properties& properties)
      : separator(CharacterOf(properties, "separatorChar", ',')),
        quote(CharacterOf(properties, "quoteChar", '"')),
        escape(CharacterOf(properties, "escapeChar", '"')),
        quotes_all(IsTrue(properties, "applyQuotesToAll", true)) {
    // Hive's OpenCSVSerde takes the writer's default to mean the reader's.
    if (escape == '"') escape = '\\';
    if (separator == quote || separator == escape || quote == escape) {
      throw Error(ErrorCode::kInvalidSetting,
                  "The separatorChar, quoteChar and escapeChar must all differ");
    }
  }

  static char CharacterOf(const Properties& properties, std::string_view key, char fallback) {
    const auto text = Lookup(properties, key);
    if (!text) return fallback;
    if (text->empty() || static_cast<uint8_t>(text->front()) >= 0x80) {
      throw Error(ErrorCode::kUnsupported, "{} is '{}', but must be an ASCII character", key,
                  *text);
    }
    return text->front();
  }

  char separator;
  char quote;
  char escape;
  bool quotes_all;
};

// Follows opencsv's reader, which is laxer than RFC 4180: a quote within a field is kept, and yet
// begins a quoted stretch.
class CsvLine {
 public:
  CsvLine(std::string_view text, const CsvSyntax& syntax) : text_(text), syntax_(syntax) {}

  // False after the last field.
  bool NextField(std::string& field) {
    if (next_ > text_.size() || text_.empty()) return false;
    field.clear();
    quoted_ = in_field_ = false;
    while (next_ < text_.size()) {
      const char c = text_[next_++];
      if (c == syntax_.separator && !quoted_) return true;
      if (c == syntax_.quote) {
        TakeQuote(field);
        continue;
      }
      in_field_ = true;
      if (c != syntax_.escape) {
        field += c;
      } else if (NextIs(syntax_.quote) || NextIs(syntax_.escape) || NextIs(syntax_.separator)) {
        field += text_[next_++];
      }
    }
    if (quoted_) {
      throw Error(ErrorCode::kCorruptFile, "The line {:.80?} ends within a quoted field", text_)
          .Remedy("As in Hive, a field of a text table cannot hold a line break.");
    }
    ++next_;
    return true;
  }

 private:
  bool NextIs(char c) const { return next_ < text_.size() && text_[next_] == c; }

  void TakeQuote(std::string& field) {
    const bool doubled = (quoted_ || in_field_) && NextIs(syntax_.quote);
    in_field_ = !in_field_;
    if (doubled) {
      field += text_[next_++];
      return;
    }
    quoted_ = !quoted_;
    const bool at_edge = next_ <= 3 || text_[next_ - 2] == syntax_.separator ||
                         next_ == text_.size() || NextIs(syntax_.separator);
    if (at_edge) return;
    if (!field.empty() && Trim(field).empty()) {
      field.clear();
    } else {
      field += syntax_.quote;
    }
  }

  std::string_view text_;
  const CsvSyntax& syntax_;
  size_t next_ = 0;
  bool quoted_ = false;
  bool in_field_ = false;
};

void AppendField(std::string_view text, const CsvSyntax& syntax, std::string& out) {
  const std::string special{syntax.separator, syntax.quote, syntax.escape};
  const bool quoted = syntax.quotes_all || text.find_first_of(special) != std::string_view::npos;
  if (quoted) out += syntax.quote;
  for (const char c : text) {
    // Hive writes a backslash as it is, and then drops it when it reads the file.
    if (c == syntax.quote || c == syntax.escape) out += c;
    out += c;
  }
  if (quoted) out += syntax.quote;
}

class OpenCsv final : public ValueSerDe {
  RecordParser Parser(const FormatOptions& options,
                      const std::vector<bool>& wanted) const override {
    return [syntax = CsvSyntax(options.properties), columns = options.declared, zone = options.zone,
            wanted, field = std::string()](std::string_view record, Row& row,
                                           std::string& /*fault*/) mutable {
      CsvLine line(record, syntax);
      for (size_t i = 0; line.NextField(field); ++i) {
        if (i >= row.size() || !wanted[i]) continue;
        row[i] = Value::Bytes(field);
        if (!columns[i].type.Is(TypeKind::kString)) {
          row[i] = CastValue(row[i], TypeKind::kString, columns[i].type, zone);
        }
      }
    };
  }

  RecordPrinter Printer(const FormatOptions& options) const override {
    return [syntax = CsvSyntax(options.properties), columns = options.declared,
            zone = options.zone](const Row& row, std::string& out) {
      for (size_t i = 0; i < row.size(); ++i) {
        if (i > 0) out += syntax.separator;
        const Value text = CastValue(row[i], columns[i].type, TypeKind::kString, zone);
        if (!text.IsNull()) AppendField(text.bytes(), syntax, out);
      }
    };
  }
};

}  // namespace

const SerDe& OpenCsvSerDe() {
  static const OpenCsv kSerDe;
  return kSerDe;
}

}  // namespace skep
