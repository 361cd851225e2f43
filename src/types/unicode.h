#pragma once

#include <unicode/stringpiece.h>

#include <string>
#include <string_view>

namespace skep {

// The text as Java would hold it, with U+FFFD for invalid bytes. May return a view of `scratch`.
std::string_view WellFormed(std::string_view text, std::string& scratch);

// Replaces the contents of `out`.
void DecodeCodePoints(std::string_view text, std::u32string& out);

// ICU's view of UTF-8 text. Throws for text too long for it.
icu::StringPiece PieceOf(std::string_view text);

}  // namespace skep
