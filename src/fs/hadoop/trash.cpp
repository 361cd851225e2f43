#include "fs/hadoop/trash.h"

#include "common/properties.h"
#include "fs/hadoop/hadoop_file_system.h"
#include "fs/io_threads.h"

namespace skep {
namespace {

bool HasTrash(std::string_view path) {
  return &FileSystem::For(path) == &HadoopFileSystem() && IsTrashEnabled(path);
}

}  // namespace

bool SkipsTrash(const Properties& table_parameters) {
  return IsTrue(table_parameters, "skip.trash") || IsTrue(table_parameters, "auto.purge");
}

void TrashTree(std::string_view path, std::string_view origin) {
  if (!HasTrash(path) || !MoveToTrash(path, origin)) FileSystem::For(path).Remove(path);
}

void TrashFiles(std::span<const std::string> paths) {
  if (paths.empty()) return;
  if (!HasTrash(paths[0])) return FileSystem::For(paths[0]).RemoveFiles(paths);
  ForEachRequest(paths[0], paths.size(), [&](size_t i) {
    if (!MoveToTrash(paths[i], paths[i])) HadoopFileSystem().Remove(paths[i]);
  });
}

}  // namespace skep
