#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skep {

// Table, SerDe and database parameters.
using Properties = std::map<std::string, std::string, std::less<>>;

std::optional<std::string_view> Lookup(const Properties& properties, std::string_view key);

// These change ASCII letters only, as suits names and keywords.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view left, std::string_view right);

// Removes ASCII white space and control characters from both ends, as Java's String.trim does.
std::string_view Trim(std::string_view text);

// Keeps empty pieces; an empty text gives one.
std::vector<std::string_view> SplitAt(std::string_view text, char separator);

// "Did you mean 'x'?" for the candidate nearest to `name`, or empty when none is near.
std::string SuggestName(std::string_view name, std::span<const std::string> candidates);

}  // namespace skep
