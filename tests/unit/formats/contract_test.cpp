// What every format must do, with every SerDe that can write.

#include <gtest/gtest.h>

#include <set>

#include "formats/storage_classes.h"
#include "formats/text/text_format.h"
#include "support/random_tables.h"
#include "types/datetime_text.h"

namespace skep {
namespace {

using test::BytesFile;
using test::Generator;
using test::Seed;

struct Storage {
  std::string name;
  std::string stored_as;
  std::string serde;  // below org.apache.hadoop.hive.serde2; empty for the format's own
  Properties properties;
  std::set<TypeKind> lacks;

  bool IsDelimited() const {
    return stored_as == "textfile" || name == "Sequence" || name == "TextRcFile";
  }
  bool IsAvro() const { return stored_as == "avro"; }
  bool IsCsv() const { return serde == "OpenCSVSerde"; }

  const FileFormat& Format() const {
    const StorageClasses classes = FindStoredAs(stored_as).value();
    return FormatForWriting(classes.output_format, serde.empty()
                                                       ? std::string(classes.serde)
                                                       : "org.apache.hadoop.hive.serde2." + serde);
  }

  std::vector<Properties> Codecs() const {
    std::vector<Properties> codecs;
    const auto add = [&](const char* key, std::initializer_list<std::string> values) {
      for (const std::string& value : values) {
        codecs.push_back(
            {{key, value}, {"hive.exec.compress.output", value.empty() ? "false" : "true"}});
      }
    };
    if (stored_as == "orc") {
      add("orc.compress", {"NONE", "ZLIB", "SNAPPY", "ZSTD", "LZ4"});
    } else if (stored_as == "parquet") {
      add("parquet.compression", {"UNCOMPRESSED", "GZIP", "SNAPPY", "ZSTD", "LZ4", "BROTLI"});
    } else if (IsAvro()) {
      add("avro.output.codec", {"null", "deflate", "snappy", "zstandard", "bzip2", "xz"});
    } else {
      add("mapred.output.compression.codec", {"", "DefaultCodec", "GzipCodec", "SnappyCodec",
                                              "ZStandardCodec", "Lz4Codec", "BZip2Codec"});
    }
    return codecs;
  }
};

void PrintTo(const Storage& storage, std::ostream* out) { *out << storage.name; }

const Storage kStorages[] = {
    {"Text", "textfile"},
    {"EscapedText",
     "textfile",
     "",
     {{"field.delim", "x"}, {"escape.delim", "\\"}, {"serialization.escape.crlf", "true"}}},
    {"MultiDelimit", "textfile", "MultiDelimitSerDe", {{"field.delim", "<|>"}}},
    {"OpenCsv", "textfile", "OpenCSVSerde"},
    {"Json", "jsonfile", "", {}, {TypeKind::kUnion}},
    {"Sequence", "sequencefile"},
    {"BinarySequence", "sequencefile", "lazybinary.LazyBinarySerDe"},
    {"TextRcFile", "rcfile", "columnar.ColumnarSerDe"},
    {"BinaryRcFile", "rcfile"},
    {"Avro", "avro", "", {}, {TypeKind::kTinyInt, TypeKind::kSmallInt, TypeKind::kInstant}},
    {"Orc", "orc"},
    {"Parquet",
     "parquet",
     "",
     {},
     {TypeKind::kUnion, TypeKind::kInstant, TypeKind::kChar, TypeKind::kVarchar}},
};

// A text file's name gives its codec.
template <typename File>
class Named final : public File {
 public:
  template <typename Bytes>
  Named(Bytes&& bytes, std::string path)
      : File(std::forward<Bytes>(bytes)), path_(std::move(path)) {}
  const std::string& path() const override { return path_; }

 private:
  std::string path_;
};

class FormatContract : public testing::TestWithParam<Storage> {
 protected:
  void Declare(Schema columns, Properties properties = {}) {
    properties.insert(GetParam().properties.begin(), GetParam().properties.end());
    options_ = {.declared = std::move(columns), .properties = std::move(properties)};
    path_ = fmt::format("file{}", NewFileExtension(GetParam().Format(), options_));
  }

  std::string Write(const std::vector<Row>& rows) const {
    std::string bytes;
    test::WriteRows(*GetParam().Format().Create(
                        std::make_unique<Named<test::BytesOutput>>(bytes, path_), options_),
                    options_.declared, rows);
    return bytes;
  }

  std::shared_ptr<const FileReader> Open(std::string bytes) const {
    return GetParam().Format().Open(std::make_shared<Named<BytesFile>>(std::move(bytes), path_),
                                    options_);
  }

  static std::vector<Row> ReadRows(const FileReader& file) {
    std::vector<Row> rows;
    for (size_t column = 0; column < file.schema().size(); ++column) {
      std::vector<Value> values = test::ReadColumn(file, column);
      rows.resize(values.size());
      for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(std::move(values[row]));
    }
    return rows;
  }

  // Leaves out the rows that the writer refuses, as it may those that it could not read back.
  std::vector<Row> Writable(std::span<const Row> rows) const {
    try {
      Write({rows.begin(), rows.end()});
      return {rows.begin(), rows.end()};
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidValue) << error.what();
    }
    if (rows.size() <= 1) return {};
    std::vector<Row> kept = Writable(rows.first(rows.size() / 2));
    std::ranges::move(Writable(rows.subspan(rows.size() / 2)), std::back_inserter(kept));
    return kept;
  }

  static Type Supported(const Type& type) {
    const Storage& storage = GetParam();
    if (storage.IsCsv()) return TypeKind::kString;
    if (storage.lacks.contains(type.kind())) return TypeKind::kInt;
    if (!type.IsNested()) return type;
    Schema children(type.children().begin(), type.children().end());
    for (Field& child : children) child.type = Supported(child.type);
    if (storage.IsAvro() && type.Is(TypeKind::kMap)) children[0].type = TypeKind::kString;
    // The members of an Avro union must differ in kind.
    if (storage.IsAvro() && type.Is(TypeKind::kUnion)) {
      if (children[0].type.Is(TypeKind::kUnion) || children[0].type.Is(TypeKind::kBoolean)) {
        children[0].type = TypeKind::kInt;
      }
      children[1].type = TypeKind::kBoolean;
    }
    return type.WithChildren(std::move(children));
  }

  // No map repeats a key, and these are the losses that the documentation states.
  static Value Representable(const Value& value, const Type& type) {
    const Storage& storage = GetParam();
    if (value.IsNull()) return storage.IsCsv() ? Value::Bytes("null") : value;
    if (type.Is(TypeKind::kTimestamp) && storage.IsAvro()) {
      return Value::Wide(value.wide() / kNanosPerMilli * kNanosPerMilli);
    }
    if (!type.IsNested()) return value;
    const Row& items = value.items();
    if (type.Is(TypeKind::kUnion)) {
      if (storage.IsAvro() && items[1].IsNull()) return {};
      return Value::Items({items[0], Representable(items[1], type.child(items[0].integer()))});
    }
    Row kept;
    std::set<Value> keys;
    for (const Value& item : items) {
      if (!type.Is(TypeKind::kMap)) {
        kept.push_back(
            Representable(item, type.child(type.Is(TypeKind::kArray) ? 0 : kept.size())));
      } else if (keys.insert(item.items()[0]).second) {
        kept.push_back(
            Value::Items({item.items()[0], Representable(item.items()[1], type.child(1))}));
      }
    }
    if (storage.IsDelimited() && kept.size() == 1 && kept[0].IsNull()) return {};
    return Value::Items(std::move(kept));
  }

  std::vector<Row> AnyRows(Generator& generator, size_t count) const {
    std::vector<Row> rows(count);
    for (const Field& column : options_.declared) {
      const std::vector<Value> values = generator.Values(column.type, count);
      for (size_t row = 0; row < count; ++row) {
        rows[row].push_back(Representable(values[row], column.type));
      }
    }
    return rows;
  }

  void DeclareAnything(Generator& generator) {
    Schema columns = generator.AnyFields(2);
    for (Field& column : columns) column.type = Supported(column.type);
    const std::vector<Properties> codecs = GetParam().Codecs();
    Declare(std::move(columns), codecs[generator.Below(2) * generator.Below(3)]);
  }

  FormatOptions options_;
  std::string path_;
};

TEST_P(FormatContract, RandomRowsReadBackOrAreRefused) {
  size_t offered = 0;
  size_t written = 0;
  for (uint64_t round = 0; round < 40 && !HasFailure(); ++round) {
    Generator generator(Seed(round));
    DeclareAnything(generator);
    SCOPED_TRACE(fmt::format("seed {}: {}", Seed(round), Type::Struct(options_.declared)));
    const size_t count = round % 20 == 0 ? 2500 : 60;
    const std::vector<Row> rows = Writable(AnyRows(generator, count));
    offered += count;
    written += rows.size();
    if (rows.empty()) continue;
    const auto file = Open(Write(rows));
    ASSERT_EQ(Type::Struct(file->schema()), Type::Struct(options_.declared));
    const std::vector<Row> read = ReadRows(*file);
    ASSERT_EQ(read.size(), rows.size());
    test::Table table(generator, options_.declared, 0);
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < rows[row].size(); ++column) {
        ASSERT_TRUE(read[row][column] == rows[row][column])
            << "row " << row << ": " << test::Printed(rows[row][column], table.schema[column].type)
            << " became " << test::Printed(read[row][column], table.schema[column].type);
        table.columns[column].push_back(rows[row][column]);
      }
    }
    test::CheckSelections(generator, table, *file, 0);
  }
  EXPECT_GT(written, offered * 3 / 4);
}

TEST_P(FormatContract, ExtremesReadBack) {
  const auto time = [](std::string_view text) { return Value::Wide(ParseTimestamp(text).value()); };
  const auto date = [](std::string_view text) { return Value::Integer(ParseDate(text).value()); };
  const Int128 most = PowerOfTen(38) - 1;
  const std::vector<std::pair<Type, Row>> cases = {
      {TypeKind::kTimestamp,
       {time("0001-01-01 00:00:00.000000001"), time("1582-10-04 23:59:59.999999999"),
        time("1582-10-05 00:00:00"), time("1582-10-14 23:59:59.5"), time("1582-10-15 00:00:00"),
        time("1969-12-31 23:59:58.25"), time("9999-12-31 23:59:59.999999999")}},
      {TypeKind::kDate, {date("0001-01-01"), date("1582-10-10"), date("9999-12-31")}},
      {Type::Decimal(38, 0), {Value::Wide(most), Value::Wide(-most), Value::Wide(-128)}},
      {Type::Decimal(38, 38), {Value::Wide(most), Value::Wide(-1), Value::Wide(0)}},
      {TypeKind::kBigInt, {Value::Integer(INT64_MIN), Value::Integer(INT64_MAX), Value()}},
      {TypeKind::kDouble, {Value::Real(NAN), Value::Real(-INFINITY), Value::Real(5e-324)}},
      {TypeKind::kBinary, {Value::Bytes(std::string("\0\xFF\n\1", 4)), Value::Bytes("\xBF")}},
      {TypeKind::kString,
       {Value::Bytes("\xEF\xBB\xBF"), Value::Bytes(""), Value::Bytes("\"a\\\", b\t")}},
  };
  for (auto [type, values] : cases) {
    if (Supported(type) != type) continue;
    Declare({{"c", type}, {"d", type}});
    std::vector<Row> rows;
    for (const Value& value : values) rows.emplace_back(2, Representable(value, type));
    EXPECT_TRUE(ReadRows(*Open(Write(rows))) == rows) << type.ToString();
  }
}

TEST_P(FormatContract, EveryCodecShrinksTheFileAndReadsBack) {
  std::vector<Row> rows;
  for (int i = 0; i < 1500; ++i) rows.push_back({Value::Bytes(fmt::format("{:0200}", i))});
  std::optional<size_t> plain_size;
  for (const Properties& codec : GetParam().Codecs()) {
    Declare({{"s", TypeKind::kString}}, codec);
    const std::string bytes = Write(rows);
    if (plain_size) {
      EXPECT_LT(bytes.size(), *plain_size / 2) << fmt::format("{}", codec);
    }
    plain_size = plain_size.value_or(bytes.size());
    EXPECT_TRUE(ReadRows(*Open(bytes)) == rows) << fmt::format("{}", codec);
  }
}

TEST_P(FormatContract, AFileOfNoRowsHasNone) {
  Declare({{"s", TypeKind::kString}});
  EXPECT_TRUE(ReadRows(*Open(Write({}))).empty());
}

TEST_P(FormatContract, TheSectionsOfALargeFileTogetherGiveEachRowOnce) {
  Properties properties = GetParam().Codecs()[0];
  properties.insert({{"skip.header.line.count", "2"},
                     {"orc.stripe.size", "1000000"},
                     {"parquet.block.size", "1000000"}});
  Declare({{"n", TypeKind::kString}, {"padding", TypeKind::kString}}, properties);
  std::vector<Row> rows;
  std::vector<Value> numbers;
  for (int n = 0; n < 9000; ++n) {
    numbers.push_back(Value::Bytes(std::to_string(n)));
    rows.push_back({numbers.back(), Value::Bytes(fmt::format("{:0{}}", n, 1900 + (n % 200)))});
  }
  const auto file = Open(Write(rows));
  EXPECT_GE(file->sections().size(), 3);
  EXPECT_TRUE(test::ReadColumn(*file, 0) == numbers);
  size_t counted = 0;
  for (size_t section = 0; section < file->sections().size(); ++section) {
    const auto reader = file->Read(section, {});
    while (const size_t count = reader->Next().rows) counted += count;
  }
  EXPECT_EQ(counted, rows.size());
}

TEST_P(FormatContract, DamageGivesRowsOrAClearError) {
  int errors = 0;
  for (uint64_t round = 0; round < 12; ++round) {
    Generator generator(Seed(round));
    DeclareAnything(generator);
    const std::string intact = Write(Writable(AnyRows(generator, 30)));
    for (int attempt = 0; attempt < 60 && !intact.empty(); ++attempt) {
      std::string bytes = intact;
      bytes[generator.Below(bytes.size())] = static_cast<char>(generator.Below(256));
      if (attempt % 10 == 0) bytes.resize(generator.Below(bytes.size()));
      try {
        ReadRows(*Open(bytes));
      } catch (const Error& error) {
        EXPECT_NE(error.code(), ErrorCode::kInternal) << "seed " << Seed(round) << error.what();
        ++errors;
      }
    }
  }
  EXPECT_GT(errors, 20);
}

INSTANTIATE_TEST_SUITE_P(All, FormatContract, testing::ValuesIn(kStorages),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace skep
