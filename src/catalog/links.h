#pragma once

#include <span>
#include <string>
#include <vector>

namespace skep {

// A local path that leads through a symbolic link, and where it ends.
struct Link {
  std::string path;
  std::string real;
};

// It looks at each local path on the disk, but at each of their parents only once. It leaves out a
// path that only lies below an earlier link.
std::vector<Link> LinksAmong(std::span<const std::string> paths);

}  // namespace skep
