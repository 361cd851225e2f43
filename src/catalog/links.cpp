#include "catalog/links.h"

#include <filesystem>
#include <unordered_map>

#include "fs/file_system.h"
#include "fs/real_path.h"

namespace skep {

std::vector<Link> LinksAmong(std::span<const std::string> paths) {
  std::unordered_map<std::string_view, std::string> real_parents;
  std::unordered_map<std::string_view, std::string> found;
  // As for each partition of a table that lies behind a link.
  const auto is_implied = [&](std::string_view path, std::string_view real) {
    for (std::string_view above = ParentPath(path); above.size() > 1; above = ParentPath(above)) {
      if (const auto link = found.find(above); link != found.end()) {
        return real == link->second + std::string(path.substr(above.size()));
      }
    }
    return false;
  };
  std::vector<Link> links;
  for (const std::string& path : paths) {
    if (!path.starts_with('/') || path == "/") continue;
    const auto [parent, added] = real_parents.try_emplace(ParentPath(path));
    if (added) parent->second = RealPath(parent->first);
    std::error_code ignored;
    std::string real = std::filesystem::is_symlink(path, ignored)
                           ? RealPath(path)
                           : JoinPath(parent->second, BaseName(path));
    if (real == path || is_implied(path, real)) continue;
    found.emplace(path, real);
    links.push_back({path, std::move(real)});
  }
  return links;
}

}  // namespace skep
