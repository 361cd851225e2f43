#include "catalog/links.h"

#include <filesystem>
#include <unordered_map>

#include "fs/file_system.h"
#include "fs/real_path.h"

namespace skep {

std::vector<Link> LinksAmong(std::span<const std::string> paths) {
  std::unordered_map<std::string_view, std::string> real_parents;
  std::vector<Link> links;
  for (const std::string& path : paths) {
    if (!path.starts_with('/') || path == "/") continue;
    const auto [parent, added] = real_parents.try_emplace(ParentPath(path));
    if (added) parent->second = RealPath(parent->first);
    std::error_code ignored;
    std::string real = std::filesystem::is_symlink(path, ignored)
                           ? RealPath(path)
                           : JoinPath(parent->second, BaseName(path));
    if (real != path) links.push_back({path, std::move(real)});
  }
  return links;
}

}  // namespace skep
