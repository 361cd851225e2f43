#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The Java class names by which the metastore says how a table is stored.
namespace skep {

class FileFormat;
class InputFile;
struct Table;

inline constexpr std::string_view kLazySimpleSerDe =
    "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
inline constexpr std::string_view kAvroSerDe = "org.apache.hadoop.hive.serde2.avro.AvroSerDe";

struct StorageClasses {
  std::string_view input_format;
  std::string_view output_format;
  std::string_view serde;
};

// What `STORED AS name` stands for, in any case. A ROW FORMAT SERDE clause replaces `serde`.
std::optional<StorageClasses> FindStoredAs(std::string_view name);
std::vector<std::string> StoredAsNames();

// Whatever the table declares, the columns of OpenCSVSerde are all STRING, and those of AvroSerDe
// are its schema's.
void AdoptSerDeColumns(Table& table);

// Both throw kUnsupported, naming the class, for a combination that Skep cannot read or write.
const FileFormat& FormatForReading(std::string_view input_format, std::string_view serde);
const FileFormat& FormatForWriting(std::string_view output_format, std::string_view serde);

// For LOAD DATA: throws kSchemaMismatch if the file's signature is not that of the input format.
void CheckFileFormat(const InputFile& file, std::string_view input_format);

}  // namespace skep
