#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The Java class names by which the metastore says how a table is stored.
namespace skep {

class FileFormat;
class InputFile;
struct Field;

inline constexpr std::string_view kLazySimpleSerDe =
    "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";

struct StorageClasses {
  std::string_view input_format;
  std::string_view output_format;
  std::string_view serde;
};

// What `STORED AS name` stands for, in any case. A ROW FORMAT SERDE clause replaces `serde`.
std::optional<StorageClasses> FindStoredAs(std::string_view name);
std::vector<std::string> StoredAsNames();

// The columns of OpenCSVSerde are all STRING, whatever the table declares.
void AdoptSerDeTypes(std::string_view serde, std::span<Field> columns);

// Both throw kUnsupported, naming the class, for a combination that Skep cannot read or write.
const FileFormat& FormatForReading(std::string_view input_format, std::string_view serde);
const FileFormat& FormatForWriting(std::string_view output_format, std::string_view serde);

// For LOAD DATA: throws kSchemaMismatch if the file's signature is not that of the input format.
void CheckFileFormat(const InputFile& file, std::string_view input_format);

}  // namespace skep
