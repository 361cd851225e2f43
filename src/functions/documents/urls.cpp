// Functions that take URLs apart.

#include "functions/argument_kinds.h"
#include "functions/documents/tuple.h"
#include "functions/families.h"
#include "functions/java/url.h"
#include "functions/pattern_cache.h"
#include "types/regex.h"

namespace skep {
namespace {

using std::string_view;
using Part = std::optional<string_view>;

Part PartOf(const Url& url, string_view name) {
  if (name == "HOST") return url.host;
  if (name == "PATH") return url.path;
  if (name == "QUERY") return url.query;
  if (name == "REF") return url.fragment;
  if (name == "PROTOCOL") return url.protocol;
  if (name == "FILE") return url.file;
  if (name == "AUTHORITY") return url.authority;
  if (name == "USERINFO") return url.user_info;
  return std::nullopt;
}

// Hive puts the key into a regular expression as it is.
class QueryKey {
 public:
  explicit QueryKey(string_view key) : regex_(fmt::format("(&|^){}=([^&]*)", key)) {}

  Part ValueIn(const Url& url) {
    if (!url.query) return std::nullopt;
    regex_.Start(*url.query);
    return regex_.Find() ? regex_.Group(2) : std::nullopt;
  }

 private:
  Regex regex_;
};

Binding BindParseUrl(const Call& call) {
  std::vector<Type> types = Match(call, {kString, kString, kString}, 1);
  if (types.size() == 2) {
    return Strict(types, kString, PerRow([](string_view text, string_view name, std::string& out) {
                    const std::optional<Url> url = ParseUrl(text);
                    const Part part = url ? PartOf(*url, name) : std::nullopt;
                    out = part.value_or("");
                    return part.has_value();
                  }));
  }
  auto value = [keys = PatternCache<QueryKey>()](string_view text, string_view name,
                                                 string_view key) mutable -> Part {
    const std::optional<Url> url = name == "QUERY" ? ParseUrl(text) : std::nullopt;
    return url ? keys.Get(key).ValueIn(*url) : std::nullopt;
  };
  return StrictMayFail(types, kString, PerRow(std::move(value)));
}

Binding BindParseUrlTuple(const Call& call) {
  constexpr string_view kKeyPrefix = "QUERY:";
  Binding binding = BindTuple(
      call, [=, keys = PatternCache<QueryKey>()](string_view text, std::span<const Part> names,
                                                 std::span<TextColumn> columns) mutable {
        const std::optional<Url> url = ParseUrl(text);
        for (size_t i = 0; url && i < names.size(); ++i) {
          const string_view name = names[i].value_or("");
          columns[i].AddOrNull(name.starts_with(kKeyPrefix)
                                   ? keys.Get(name.substr(kKeyPrefix.size())).ValueIn(*url)
                                   : PartOf(*url, name));
        }
        return url.has_value();
      });
  binding.may_fail = true;
  return binding;
}

}  // namespace

void AddUrlFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "parse_url",
       .signature = "parse_url(url, part[, key])",
       .doc = "A URL's PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF, or one key's "
              "value in its QUERY. NULL for protocols that Java does not know, such as s3.",
       .examples = {{"parse_url('https://example.org:8443/a?k=1', 'HOST')", "example.org"},
                    {"parse_url('https://example.org/a?j=0&k=1', 'QUERY', 'k')", "1"}},
       .bind = BindParseUrl});
  functions.push_back(
      {.name = "parse_url_tuple",
       .kind = FunctionKind::kTableGenerating,
       .signature = "parse_url_tuple(url, part, ...)",
       .doc = "One row of the parts that parse_url knows (c0, c1, ...). QUERY:k is the value of k.",
       .examples = {{"parse_url_tuple('https://example.org/a?k=1', 'PATH', 'QUERY:k')", "/a\t1"}},
       .bind = BindParseUrlTuple});
}

}  // namespace skep
