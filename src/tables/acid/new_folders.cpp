#include "tables/acid/new_folders.h"

#include "common/error.h"
#include "fs/local_file_system.h"

namespace skep::acid {

NewFolder MakeFolder(std::string_view partition, const Folder& folder,
                     std::vector<StagedFile> files, Staging& staging) {
  NewFolder made{.path = JoinPath(partition, FolderName(folder)), .files = std::move(files)};
  if (!made.files.empty()) return made;
  const bool is_truncation = folder.kind == Folder::Kind::kBase && !folder.compaction;
  const std::string path = staging.NewPath(partition);
  const auto file = FileSystem::For(path).Create(path);
  file->Append(is_truncation ? R"({"thisFileVersion":"0","dataFormat":"truncated"})" : "2");
  file->Close();
  made.files.push_back({path, is_truncation ? "_metadata_acid" : "_orc_acid_version"});
  return made;
}

void PlaceFolders(std::span<const NewFolder> folders, std::vector<std::string>& placed) {
  for (const NewFolder& folder : folders) {
    FileSystem& file_system = FileSystem::For(folder.path);
    const auto refuse = [&] {
      return Error(ErrorCode::kStorage, "Another program has created {}", folder.path)
          .Remedy("Only one catalog can manage a transactional table's folder.");
    };
    if (file_system.Stat(folder.path)) throw refuse();
    placed.push_back(folder.path);
    file_system.CreateDirectories(folder.path);
    for (const StagedFile& file : folder.files) {
      if (!file_system.RenameIfAbsent(file.path, JoinPath(folder.path, file.name))) throw refuse();
    }
  }
}

void RemoveFolders(const std::string& table_location, std::span<const std::string> paths) {
  if (paths.empty()) return;
  Staging bin(table_location);
  DirectorySyncBatch syncs;
  for (const std::string& path : paths) {
    FileSystem& file_system = FileSystem::For(path);
    const std::string hidden = bin.NewPath(ParentPath(path));
    try {
      file_system.RenameIfAbsent(path, hidden);
    } catch (const Error&) {
      if (file_system.Stat(path)) throw;
    }
  }
  syncs.Flush();
}

}  // namespace skep::acid
