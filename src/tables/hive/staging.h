#pragma once

#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"

namespace skep {

class PendingObject;

// A finished file that nobody sees yet.
struct StagedFile {
  std::string path;
  // Such as 000003_0.gz. If that is taken, the file becomes 000003_0_copy_1.gz, and so on.
  std::string name;
  // Set if it was written to an object store, where `path` is already its final one.
  std::shared_ptr<PendingObject> pending;
};

// Gives a staged file its final path, by a rename or, in an object store, by completing its upload
// or copying it. Returns false if that is taken; for a pending one the caller has looked.
bool Publish(const StagedFile& file, const std::string& path);
// The same, but it throws.
void PublishNew(const StagedFile& file, const std::string& path);
// Creates a folder to publish files in, if its storage needs that.
void PrepareFolder(std::string_view folder);
int64_t SizeOf(const StagedFile& file);

// A name like this one that no other file has had. A bucket's stays one that Hive knows.
std::string UniqueName(std::string_view name);

// Leaves an empty file, unless the path is taken.
void LeaveMarker(const std::string& path);
[[noreturn]] void RefuseFileAsFolder(std::string_view path);

// The hidden folders in which one statement prepares files for the tree at `root`. Destroying it
// removes them. Safe on any thread.
class Staging {
 public:
  struct NewFile {
    StagedFile staged;
    std::unique_ptr<OutputFile> output;
  };

  // Creates `root` if it is missing, and refuses one that is a file. If the statement fails, a
  // root that it made is removed again, as the table may have just been moved away from there.
  explicit Staging(std::string root);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  const std::string& root() const { return root_; }

  // Starts the file that is to be published at `relative_path` in `folder`.
  NewFile Create(std::string_view folder, std::string_view relative_path);
  // The name of this statement's file for a bucket or thread. On remote storage no other statement
  // has the same, and a later one's sorts after it.
  std::string DataFileName(std::string_view folder, int32_t number,
                           std::string_view extension) const;

  // An unused path from which a file can be published in `folder`, even if that is outside `root`
  // and on another device.
  std::string NewPath(std::string_view folder, std::string_view extension = {});
  // An unused path on this machine, for a file that is never published.
  std::string NewScratchPath();

  // Leaves everything in place, for a later process to recover.
  void Keep() { keep_ = true; }

  static bool IsFolder(std::string_view path);
  // The folder in which the staging folder of a path from NewPath lies; empty for any other path.
  static std::string_view HomeOf(std::string_view staged_path);

  // Removes what killed statements left among the entries of a folder.
  static void RemoveAbandoned(const std::vector<FileStatus>& entries);

 private:
  void RequireRoot() const;

  std::string root_;
  std::string name_;
  std::string stamp_;
  uint64_t root_generation_ = 0;
  bool made_root_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
  bool keep_ = false;
  std::mutex mutex_;
  size_t next_path_ = 0;
  // Each folder is locked for as long as its statement lives.
  std::map<std::string, std::unique_ptr<DirectoryLock>> folders_;
  std::string scratch_;
};

}  // namespace skep
