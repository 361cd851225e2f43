#pragma once

#include <optional>
#include <string>

#include "tables/snapshot.h"

// What makes two reads of a file give the same values.
namespace skep {

struct ReadingOptions {
  // The layout's, without the properties that are not the formats' own. A file that is opened with
  // these cannot depend on anything that the key leaves out.
  FormatOptions options;
  std::string key;
};

// Nothing for a format whose files are not kept.
std::optional<ReadingOptions> ReadingOptionsOf(const FileLayout& layout);

// The file as it is now, or nothing if a change to it could go unseen.
std::optional<FileStatus> IdentityOf(const Split& split);

std::string KeyOf(const FileStatus& identity, const ReadingOptions& reading);

}  // namespace skep
