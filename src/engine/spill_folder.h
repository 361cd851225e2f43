#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"

namespace skep {

// A private folder for spilled rows, which goes when this does. It is locked meanwhile, so the
// next process can tell that a killed one left it behind, and remove it.
class SpillFolder {
 public:
  explicit SpillFolder(const std::string& parent);
  ~SpillFolder();
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;

  // Empty if none could be made.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<DirectoryLock> lock_;
};

}  // namespace skep
