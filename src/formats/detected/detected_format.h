#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/detected/reader_database.h"
#include "formats/file_format.h"

namespace skep::detected {

// How one file is read, with nothing left to detect.
struct FilePlan {
  ReaderCall call;  // without `columns`
  Schema columns;
  std::vector<std::string> temporal_formats;  // by column
  std::string warning;                        // for whoever reads its rows
};

// Reads the files that have a plan, by their paths.
std::shared_ptr<const FileFormat> MakeFormat(std::unique_ptr<ReaderDatabase> database,
                                             std::map<std::string, FilePlan> plans, TimeZone zone);

}  // namespace skep::detected
