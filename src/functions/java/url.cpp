#include "functions/java/url.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/strings.h"

namespace skep {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsPort(std::string_view text) {
  if (text.empty()) return true;
  if (text.size() > 1 && text.front() == '+') text.remove_prefix(1);
  int port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end() && port >= -1;
}

bool ParseAuthority(std::string_view authority, Url& url) {
  url.authority = authority;
  if (const size_t at = authority.find('@'); at != kNone) {
    if (authority.rfind('@') != at) return true;  // Java then finds neither user nor host
    url.user_info = authority.substr(0, at);
    authority.remove_prefix(at + 1);
  }
  size_t host_end = std::min(authority.find(':'), authority.size());
  if (authority.starts_with('[')) {
    const size_t bracket = authority.find(']');
    if (bracket == kNone || host_end > bracket) return false;
    host_end = bracket + 1;
  }
  url.host = authority.substr(0, host_end);
  if (host_end == authority.size()) return true;
  return authority[host_end] == ':' && IsPort(authority.substr(host_end + 1));
}

}  // namespace

std::optional<Url> ParseUrl(std::string_view text) {
  static constexpr std::array<std::string_view, 8> kProtocols = {"http", "https", "ftp",  "file",
                                                                 "jar",  "jrt",   "jmod", "mailto"};
  text = Trim(text);
  if (EqualsIgnoreCase(text.substr(0, 4), "url:")) text.remove_prefix(4);
  const size_t colon = text.find(':');
  if (colon == kNone) return std::nullopt;
  Url url{.protocol = ToLower(text.substr(0, colon))};
  if (std::ranges::find(kProtocols, url.protocol) == kProtocols.end()) return std::nullopt;
  text.remove_prefix(colon + 1);

  if (const size_t hash = text.find('#'); hash != kNone) {
    url.fragment = text.substr(hash + 1);
    text = text.substr(0, hash);
  }
  if (url.protocol == "mailto") {
    url.fragment.reset();
    if (text.empty()) return std::nullopt;
  } else if (url.protocol == "jar") {
    if (text.find("!/") == kNone) return std::nullopt;
  } else if (text.starts_with("//") && !text.starts_with("////")) {
    const size_t end = std::min(text.find_first_of("/?", 2), text.size());
    if (!ParseAuthority(text.substr(2, end - 2), url)) return std::nullopt;
    text.remove_prefix(end);
  }
  url.file = text;
  const size_t question = text.find('?');
  url.path = text.substr(0, question);
  if (question != kNone) url.query = text.substr(question + 1);
  return url;
}

}  // namespace skep
