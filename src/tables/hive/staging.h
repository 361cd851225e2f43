#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"

namespace skep {

// The hidden folders in which one statement prepares files for the tree at `root`. Destroying it
// removes them. Safe on any thread.
class Staging {
 public:
  // Creates `root` if it is missing, and refuses one that is a file.
  explicit Staging(std::string root);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  const std::string& root() const { return root_; }

  // An unused path from which a file can be renamed into `folder`, even if that is outside `root`
  // and on another device.
  std::string NewPath(std::string_view folder, std::string_view extension = {});

  // Leaves everything in place, for a later process to recover.
  void Keep() { keep_ = true; }

  // The folder in which the staging folder of a path from NewPath lies; empty for any other path.
  static std::string_view HomeOf(std::string_view staged_path);

  // Removes what killed statements left among the entries of a folder.
  static void RemoveAbandoned(const std::vector<FileStatus>& entries);

 private:
  std::string root_;
  std::string name_;
  bool keep_ = false;
  std::mutex mutex_;
  size_t next_path_ = 0;
  // Each folder is locked for as long as its statement lives.
  std::map<std::string, std::unique_ptr<DirectoryLock>> folders_;
};

}  // namespace skep
