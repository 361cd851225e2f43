#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skep {

// A path of get_json_object, such as $.store.books[*].title. Hive's language is not JSONPath: a key
// ends at the first character that is no letter, digit, blank, '_', '-' or ':', and whatever is
// neither a key nor a subscript is ignored (UDFJson).
struct JsonPath {
  static constexpr size_t kEvery = SIZE_MAX;

  struct Step {
    std::optional<std::string> key;
    std::vector<size_t> subscripts;  // or kEvery
  };

  explicit JsonPath(std::string_view text);

  bool valid = false;
  std::vector<Step> steps;
};

}  // namespace skep
