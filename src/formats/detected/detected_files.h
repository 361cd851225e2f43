#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/settings.h"
#include "formats/file_format.h"

// CSV and JSON files that no table declares, which DuckDB's readers detect and parse. The settings
// `csv.*` and `json.*` pass some of their options.
namespace skep {

struct DetectedFiles {
  // Those of all the files, matched by name, each with a type that holds its values in any of them.
  Schema columns;
  // Opens just these files, and writes none.
  std::shared_ptr<const FileFormat> format;
};

// Both read the whole of each file, so that no value is made to fit a type guessed from others.
DetectedFiles DetectCsv(const std::vector<std::string>& paths, const Settings& settings);
DetectedFiles DetectJson(const std::vector<std::string>& paths, const Settings& settings);

}  // namespace skep
