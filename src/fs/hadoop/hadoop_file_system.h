#pragma once

#include <string>
#include <string_view>

#include "fs/file_system.h"

namespace skep {

// Serves any scheme through the user's Hadoop, under the process's settings. The first call that
// reaches storage starts Java. It has neither links nor locks.
FileSystem& HadoopFileSystem();

// For trash.h.
bool IsTrashEnabled(std::string_view path);
void MoveToTrash(std::string_view path, std::string_view origin);

// For hdfs:///path: "hdfs://" and the authority of fs.defaultFS, which Hive too would record.
// Throws if the default is not of this scheme.
std::string DefaultRoot(std::string_view scheme);

// A LOCATION or other path that Hive does not take as local: with no scheme, it is on fs.defaultFS
// if the process's settings have that. Throws for a relative path there.
std::string OnDefaultFileSystem(std::string_view written);

}  // namespace skep
