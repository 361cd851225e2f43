#include "formats/storage_classes.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "formats/avro/avro_format.h"
#include "formats/avro/table_schema.h"
#include "formats/file_format.h"
#include "formats/format_numbers.h"
#include "formats/rcfile/rcfile_format.h"
#include "formats/sequence/sequence_format.h"
#include "formats/text/text_format.h"

namespace skep {
namespace {

constexpr std::string_view kTextInput = "org.apache.hadoop.mapred.TextInputFormat";
constexpr std::string_view kTextOutput =
    "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

constexpr StorageClasses kText{kTextInput, kTextOutput, kLazySimpleSerDe};
constexpr StorageClasses kJson{kTextInput, kTextOutput, "org.apache.hadoop.hive.serde2.JsonSerDe"};
constexpr StorageClasses kSequence{"org.apache.hadoop.mapred.SequenceFileInputFormat",
                                   "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
                                   kLazySimpleSerDe};
constexpr StorageClasses kRcFile{"org.apache.hadoop.hive.ql.io.RCFileInputFormat",
                                 "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
                                 "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"};
constexpr StorageClasses kOrc{"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
                              "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
                              "org.apache.hadoop.hive.ql.io.orc.OrcSerde"};
constexpr StorageClasses kParquet{"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                                  "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
                                  "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"};
constexpr StorageClasses kAvro{"org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
                               "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
                               kAvroSerDe};

struct Shorthand {
  std::string_view name;
  StorageClasses classes;
};

constexpr auto kShorthands = std::to_array<Shorthand>({
    {"TEXTFILE", kText},
    {"JSONFILE", kJson},
    {"SEQUENCEFILE", kSequence},
    {"RCFILE", kRcFile},
    {"ORC", kOrc},
    {"ORCFILE", kOrc},
    {"PARQUET", kParquet},
    {"PARQUETFILE", kParquet},
    {"AVRO", kAvro},
    {"AVROFILE", kAvro},
});

constexpr std::string_view kOpenCsvSerDe = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
constexpr std::string_view kMultiDelimitSerDe = "org.apache.hadoop.hive.serde2.MultiDelimitSerDe";

struct Implementation {
  StorageClasses classes;
  const FileFormat* format;
};

class Implementations {
 public:
  Implementations() {
    Add(kOrc, kOrc.serde, OrcFormat());
    Add(kParquet, kParquet.serde, ParquetFormat());
    Add(kAvro, kAvro.serde, AvroFormat());
    Add(kRcFile, kRcFile.serde, RcFileFormat(RcCells::kBinary));
    Add(kRcFile, "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe",
        RcFileFormat(RcCells::kText));
    AddSerDe(kLazySimpleSerDe, LazySimpleSerDe());
    AddSerDe(kMultiDelimitSerDe, MultiDelimitSerDe());
    AddSerDe(kOpenCsvSerDe, OpenCsvSerDe());
    AddSerDe("org.apache.hadoop.hive.serde2.RegexSerDe", RegexSerDe());
    AddSerDe(kJson.serde, JsonSerDe());
    AddSerDe("org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe", LazyBinarySerDe());
  }

  std::span<const Implementation> all() const { return all_; }

 private:
  void Add(StorageClasses container, std::string_view serde, const FileFormat& format) {
    container.serde = serde;
    all_.push_back({container, &format});
  }

  void AddSerDe(std::string_view name, const SerDe& serde) {
    Add(kText, name, *owned_.emplace_back(MakeTextFormat(serde)));
    Add(kSequence, name, *owned_.emplace_back(MakeSequenceFormat(serde)));
  }

  std::vector<Implementation> all_;
  std::vector<std::unique_ptr<FileFormat>> owned_;
};

std::span<const Implementation> AllImplementations() {
  static const Implementations kImplementations;
  return kImplementations.all();
}

// Other names under which metastores hold the same classes.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat", kTextOutput},
    {"org.apache.hadoop.mapred.TextOutputFormat", kTextOutput},
    {"org.apache.hadoop.mapred.SequenceFileOutputFormat", kSequence.output_format},
    {"org.apache.hadoop.hive.contrib.serde2.RegexSerDe",
     "org.apache.hadoop.hive.serde2.RegexSerDe"},
    {"org.apache.hive.hcatalog.data.JsonSerDe", kJson.serde},
    {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", kMultiDelimitSerDe},
    {"parquet.hive.DeprecatedParquetInputFormat", kParquet.input_format},
    {"parquet.hive.DeprecatedParquetOutputFormat", kParquet.output_format},
    {"parquet.hive.MapredParquetInputFormat", kParquet.input_format},
    {"parquet.hive.MapredParquetOutputFormat", kParquet.output_format},
    {"parquet.hive.serde.ParquetHiveSerDe", kParquet.serde},
});

std::string_view Canonical(std::string_view name) {
  for (const auto& [alias, canonical] : kAliases) {
    if (alias == name) return canonical;
  }
  return name;
}

const FileFormat& FindFormat(std::string_view StorageClasses::* role, std::string_view container,
                             std::string_view serde, std::string_view action) {
  bool known_container = false;
  for (const auto& [classes, format] : AllImplementations()) {
    if (classes.*role != Canonical(container)) continue;
    if (classes.serde == Canonical(serde)) return *format;
    known_container = true;
  }
  if (known_container) {
    throw Error(ErrorCode::kUnsupported, "{} with the SerDe {} and the format {} is not supported",
                action, serde, container);
  }
  throw Error(ErrorCode::kUnsupported, "{} the format {} is not supported", action, container);
}

// The STORED AS name that a file's first and last bytes show. Any other file may be text.
std::string_view FormatOfSignature(const InputFile& file) {
  constexpr int64_t kSampleBytes = 64;
  std::string head(std::min(kSampleBytes, file.size()), '\0');
  std::string tail = head;
  file.ReadAt(0, head);
  file.ReadAt(file.size() - std::ssize(tail), tail);
  // A line of text can start with "ORC" too, but does not end with the length of a postscript.
  const auto last = static_cast<uint8_t>(tail.back());
  if (head.starts_with("ORC") && head.size() > 4 && last != '\n' &&
      (tail.substr(tail.size() - 4, 3) == "ORC" || (last < ' ' && last != '\r'))) {
    return "ORC";
  }
  if (head.starts_with("PAR1") && tail.ends_with("PAR1")) return "PARQUET";
  if (head.starts_with(avro_format::kSignature)) return "AVRO";
  if (head.starts_with("RCF\1")) return "RCFILE";
  if (head.starts_with("SEQ") && head.size() > 3 && head[3] > 0 && head[3] < '\t') {
    return head.find("RCFile$KeyBuffer") != std::string::npos ? "RCFILE" : "SEQUENCEFILE";
  }
  return "TEXTFILE";
}

}  // namespace

void CheckFileFormat(const InputFile& file, std::string_view input_format) {
  const auto* expected =
      std::ranges::find(kShorthands, Canonical(input_format),
                        [](const auto& entry) { return entry.classes.input_format; });
  if (expected == kShorthands.end() || file.size() == 0) return;
  const std::string_view found = FormatOfSignature(file);
  if (found == expected->name) return;
  throw Error(ErrorCode::kSchemaMismatch, "The table is stored as {}, but {} {}", expected->name,
              file.path(), found == "TEXTFILE" ? "is not" : fmt::format("is {}", found))
      .Remedy("Load it into a table of its own format, and INSERT from there.");
}

std::optional<StorageClasses> FindStoredAs(std::string_view name) {
  for (const Shorthand& shorthand : kShorthands) {
    if (EqualsIgnoreCase(shorthand.name, name)) return shorthand.classes;
  }
  return std::nullopt;
}

void AdoptSerDeColumns(Table& table) {
  AdoptAvroColumns(table);
  if (table.storage.serde != kOpenCsvSerDe) return;
  for (Field& column : table.storage.columns) column.type = TypeKind::kString;
}

std::vector<std::string> StoredAsNames() {
  std::vector<std::string> names;
  names.reserve(kShorthands.size());
  for (const Shorthand& shorthand : kShorthands) names.emplace_back(shorthand.name);
  return names;
}

std::optional<size_t> NumberOfFormat(const FileFormat& format) {
  const auto all = AllImplementations();
  const auto found = std::ranges::find(all, &format, &Implementation::format);
  return found != all.end() ? std::optional<size_t>(found - all.begin()) : std::nullopt;
}

const FileFormat& FormatNumbered(size_t number) {
  const auto all = AllImplementations();
  if (number >= all.size()) throw Error(ErrorCode::kInternal, "There is no format {}", number);
  return *all[number].format;
}

const FileFormat& FormatForReading(std::string_view input_format, std::string_view serde) {
  return FindFormat(&StorageClasses::input_format, input_format, serde, "Reading");
}

const FileFormat& FormatForWriting(std::string_view output_format, std::string_view serde) {
  return FindFormat(&StorageClasses::output_format, output_format, serde, "Writing");
}

}  // namespace skep
