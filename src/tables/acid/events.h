#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "formats/orc/orc_file.h"
#include "fs/file_system.h"

namespace skep::acid {

// A file in a base, in a delta or among the original files.
struct BucketFile {
  FileStatus status;
  std::optional<int64_t> readable_bytes;  // as in Split
};

// Differs for any two contents that the file may have had.
std::string IdentityOf(const BucketFile& file);

std::shared_ptr<const orc_format::OrcFile> OpenBucketFile(const BucketFile& file,
                                                          const FormatOptions& options = {});

// The part of a row's identity that one writer's rows share; a row id completes it.
struct WriterKey {
  int64_t write = 0;
  int32_t bucket = 0;  // packed

  auto operator<=>(const WriterKey&) const = default;
};

enum class Operation : uint8_t { kInsert, kUpdate, kDelete };

// Consecutive events of a file that differ only in their row ids, which count up.
struct EventRun {
  int64_t first_position = 0;  // in the file
  int64_t count = 0;
  int32_t operation = 0;
  WriterKey writer;
  int64_t first_row_id = 0;
  int64_t current_write = 0;
};

// `file` is an ACID file.
void ForEachEventRun(const orc_format::OrcFile& file, size_t section,
                     const std::function<void(const EventRun&)>& visit);

}  // namespace skep::acid
