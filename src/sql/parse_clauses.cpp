// Clauses that several statements share: properties, partitions and storage.
#include <limits>

#include "common/strings.h"
#include "sql/grammar.h"

namespace skep::sql {
namespace {

void ReadDelimiters(Cursor& in, PropertyList& properties) {
  const auto accept = [&](std::string_view phrase, const char* key) {
    const std::optional<std::string> value = AcceptStringAfter(in, phrase);
    if (value) properties.emplace_back(key, *value);
    return value.has_value();
  };
  if (accept("FIELDS TERMINATED BY", "field.delim")) {
    properties.emplace_back("serialization.format", std::string(properties.back().second));
    accept("ESCAPED BY", "escape.delim");
  }
  accept("COLLECTION ITEMS TERMINATED BY", "collection.delim");
  accept("MAP KEYS TERMINATED BY", "mapkey.delim");
  const SourcePosition position = in.position();
  if (accept("LINES TERMINATED BY", "line.delim") && properties.back().second != "\n" &&
      properties.back().second != "10") {
    throw Error(ErrorCode::kSemantic, "LINES TERMINATED BY only supports '\\n'").At(position);
  }
  accept("NULL DEFINED AS", "serialization.null.format");
}

BucketSpec::SortColumn ReadSortColumn(Cursor& in) {
  BucketSpec::SortColumn column{.name = in.Name()};
  column.descending = !in.Accept("ASC") && in.Accept("DESC");
  // Hive's buckets hold NULL as the lowest value.
  const SourcePosition position = in.position();
  if (in.Accept(column.descending ? "NULLS FIRST" : "NULLS LAST")) {
    throw Error(ErrorCode::kSemantic, "SORTED BY takes only ASC NULLS FIRST and DESC NULLS LAST")
        .At(position);
  }
  in.AcceptAny({"NULLS FIRST", "NULLS LAST"});
  return column;
}

std::string ReadSkewedValue(Cursor& in) {
  const std::string sign = in.Accept("-") ? "-" : "";
  const ExpressionPtr value = ReadPrimary(in);
  if (value->kind != ExpressionKind::kLiteral || value->parameter) {
    throw Error(ErrorCode::kSyntax, "A skewed value must be a literal").At(value->position);
  }
  return sign + value->text;
}

std::vector<std::string> ReadSkewedRow(Cursor& in) {
  return in.At("(") ? in.ListInParentheses(ReadSkewedValue) : std::vector{ReadSkewedValue(in)};
}

}  // namespace

Identifier ReadName(Cursor& in) { return in.Name(); }

std::vector<Identifier> ReadNames(Cursor& in) { return in.ListInParentheses(ReadName); }

PropertyList ReadProperties(Cursor& in) {
  return in.ListInParentheses([](Cursor& item) {
    std::string key = item.String();
    item.Expect("=");
    return item.properties_read.emplace_back(std::move(key), item.String());
  });
}

std::optional<std::string> AcceptStringAfter(Cursor& in, std::string_view phrase) {
  if (!in.Accept(phrase)) return std::nullopt;
  return in.String();
}

std::string AcceptComment(Cursor& in) { return AcceptStringAfter(in, "COMMENT").value_or(""); }

PartitionSpec ReadPartitionValues(Cursor& in, bool comparisons) {
  return in.ListInParentheses([comparisons](Cursor& item) {
    PartitionValue value{.column = item.Name()};
    if (item.At("=") || (comparisons && item.AtAny({"<>", "<", "<=", ">", ">=", "LIKE"}))) {
      value.comparison = ToLower(item.Next().key);
      value.value = ReadOperand(item);
    }
    return value;
  });
}

PartitionSpec AcceptPartition(Cursor& in) {
  return in.Accept("PARTITION") ? ReadPartitionValues(in) : PartitionSpec();
}

std::optional<RowFormat> AcceptRowFormat(Cursor& in) {
  RowFormat format{.position = in.position()};
  if (!in.Accept("ROW FORMAT")) return std::nullopt;
  if (in.Accept("SERDE")) {
    format.serde = in.String();
    if (in.Accept("WITH SERDEPROPERTIES")) format.properties = ReadProperties(in);
  } else if (in.Accept("DELIMITED")) {
    ReadDelimiters(in, format.properties);
  } else {
    in.Fail("DELIMITED or SERDE");
  }
  return format;
}

StoredAs ReadFileFormat(Cursor& in) {
  StoredAs format{.position = in.position()};
  if (in.Accept("INPUTFORMAT")) {
    format.input_format = in.String();
    in.Expect("OUTPUTFORMAT");
    format.output_format = in.String();
    format.serde = AcceptStringAfter(in, "SERDE").value_or("");
  } else {
    format.name = in.Name().name;
  }
  return format;
}

std::optional<StoredAs> AcceptStoredAs(Cursor& in) {
  if (!in.Accept("STORED")) return std::nullopt;
  if (in.Accept("AS")) return ReadFileFormat(in);
  if (!in.Accept("BY")) in.Fail("AS or BY");
  StoredAs format{.position = in.position()};
  format.handler = in.AtString() ? in.String() : in.Name().name;
  if (in.Accept("WITH SERDEPROPERTIES")) format.handler_properties = ReadProperties(in);
  if (in.Accept("STORED AS")) format.name = in.Name().name;
  return format;
}

int ReadBucketCount(Cursor& in) {
  in.Expect("INTO");
  const SourcePosition position = in.position();
  const int64_t count = in.Integer();
  if (count == 0 || count > std::numeric_limits<int>::max()) {
    throw Error(ErrorCode::kSemantic, "A table cannot have {} buckets", count).At(position);
  }
  in.Expect("BUCKETS");
  return static_cast<int>(count);
}

BucketSpec ReadBuckets(Cursor& in) {
  BucketSpec spec{.columns = ReadNames(in)};
  if (in.Accept("SORTED BY")) spec.sorted_by = in.ListInParentheses(ReadSortColumn);
  spec.buckets = ReadBucketCount(in);
  return spec;
}

SkewSpec ReadSkew(Cursor& in) {
  SkewSpec spec{.columns = ReadNames(in)};
  in.Expect("ON");
  spec.values = in.ListInParentheses(ReadSkewedRow);
  spec.as_directories = in.Accept("STORED AS DIRECTORIES");
  return spec;
}

}  // namespace skep::sql
