#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skep {

// The parts that java.net.URL finds. All but the protocol are views of the parsed text.
struct Url {
  std::string protocol;
  std::optional<std::string_view> authority;
  std::optional<std::string_view> user_info;
  std::string_view host;
  std::string_view path;
  std::optional<std::string_view> query;
  std::string_view file;  // the path with its query
  std::optional<std::string_view> fragment;
};

// Empty for a malformed URL and, as in Java, for a protocol that has no handler, such as s3 or
// hdfs.
std::optional<Url> ParseUrl(std::string_view text);

}  // namespace skep
