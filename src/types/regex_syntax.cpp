#include "types/regex_syntax.h"

#include <unicode/uchar.h>
#include <unicode/uniset.h>

#include <algorithm>
#include <vector>

#include "common/error.h"
#include "types/ascii.h"
#include "types/hex.h"
#include "types/unicode.h"
#include "types/utf8.h"

namespace skep {
namespace {

using std::string_view;

constexpr size_t kNone = string_view::npos;
constexpr int kMaxClassNesting = 10;

struct NamedClass {
  string_view name;
  string_view ascii;
  string_view unicode;
};

// Java's own names, as the contents of a class, without and with UNICODE_CHARACTER_CLASS.
constexpr NamedClass kNamedClasses[] = {
    {"Lower", "a-z", R"(\p{Lowercase})"},
    {"Upper", "A-Z", R"(\p{Uppercase})"},
    {"ASCII", R"(\x00-\x7f)", R"(\x00-\x7f)"},
    {"Alpha", "a-zA-Z", R"(\p{Alphabetic})"},
    {"Digit", "0-9", R"(\p{Nd})"},
    {"Alnum", "a-zA-Z0-9", R"(\p{Alphabetic}\p{Nd})"},
    {"Punct", R"(\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e)", R"(\p{P})"},
    {"Graph", R"(\x21-\x7e)", R"(\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co})"},
    {"Print", R"(\x20-\x7e)", R"(\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Zs})"},
    {"Blank", R"(\x20\t)", R"(\p{Zs}\t)"},
    {"Cntrl", R"(\x00-\x1f\x7f)", R"(\p{Cc})"},
    {"XDigit", "0-9a-fA-F", R"(\p{Nd}\p{HexDigit})"},
    {"Space", R"(\x20\t-\r)", R"(\p{WhiteSpace})"},
    {"Letter", R"(\p{L})", R"(\p{L})"},
    {"Punctuation", R"(\p{P})", R"(\p{P})"},
    {"Control", R"(\p{Cc})", R"(\p{Cc})"},
    {"Titlecase", R"(\p{Lt})", R"(\p{Lt})"},
    {"LC", R"(\p{L&})", R"(\p{L&})"},
    {"LD", R"(\p{L}\p{Nd})", R"(\p{L}\p{Nd})"},
    {"L1", R"(\x00-\xff)", R"(\x00-\xff)"},
    {"javaLowerCase", R"(\p{Lowercase})", R"(\p{Lowercase})"},
    {"javaUpperCase", R"(\p{Uppercase})", R"(\p{Uppercase})"},
    {"javaDigit", R"(\p{Nd})", R"(\p{Nd})"},
    {"javaLetter", R"(\p{L})", R"(\p{L})"},
    {"javaLetterOrDigit", R"(\p{L}\p{Nd})", R"(\p{L}\p{Nd})"},
    {"javaAlphabetic", R"(\p{Alphabetic})", R"(\p{Alphabetic})"},
    {"javaSpaceChar", R"(\p{Z})", R"(\p{Z})"},
    {"javaWhitespace", R"(\t-\r\x1c-\x1f[\p{Z}--[\xa0\x{2007}\x{202f}]])",
     R"(\t-\r\x1c-\x1f[\p{Z}--[\xa0\x{2007}\x{202f}]])"},
};

// Writes every literal as a number and every anchor in full, so that little is left on which the
// two dialects could disagree.
class Translator {
 public:
  Translator(string_view pattern, bool for_ascii) : pattern_(pattern), for_ascii_(for_ascii) {}

  std::string Run() {
    while (SkipIgnored(), at_ < pattern_.size()) TranslateAtom();
    return std::move(out_);
  }

 private:
  bool Take(string_view text) {
    if (!pattern_.substr(at_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  string_view TakeThrough(char last) {
    const size_t end = pattern_.find(last, at_);
    if (end == kNone) RejectRegex(pattern_, fmt::format("'{}' is missing", last));
    const size_t start = std::exchange(at_, end + 1);
    return pattern_.substr(start, end - start);
  }

  char32_t TakeCharacter() {
    if (at_ == pattern_.size()) RejectRegex(pattern_, "it ends too early");
    return NextCodePoint(pattern_, at_);
  }

  bool Has(char flag) const { return flags_.back().find(flag) != kNone; }

  // Passes the marks of quoted text and, in comments mode, blanks and comments.
  void SkipIgnored() {
    while (at_ < pattern_.size()) {
      if (Take(quoting_ ? "\\E" : "\\Q")) {
        quoting_ = !quoting_;
      } else if (quoting_ || !Has('x')) {
        return;
      } else if (Take("#")) {
        at_ = std::min(pattern_.find('\n', at_), pattern_.size());
      } else if (string_view(" \t\n\v\f\r").find(pattern_[at_]) != kNone) {
        ++at_;
      } else {
        return;
      }
    }
  }

  void Write(char32_t character) {
    fmt::format_to(std::back_inserter(out_), "\\x{{{:x}}}", uint32_t{character});
  }

  void WriteLiteral(char32_t character) {
    // Without (?u), Java ignores the case of ASCII letters only.
    const bool keeps_case = character >= 0x80 && Has('i') && !Has('u') && !Has('U');
    if (keeps_case) out_ += "(?-i:";
    Write(character);
    if (keeps_case) out_ += ')';
  }

  string_view LineEnds() const {
    if (Has('d')) return R"(\n)";
    return for_ascii_ ? R"(\n\r)" : R"(\n\r\x85\x{2028}\x{2029})";
  }

  void WriteLineEnd(bool multiline) {
    out_ += Has('d') ? R"((?:\z|(?=\n)" : R"((?:\z|(?!(?<=\r)\n)(?=(?:\r\n|[)";
    if (!Has('d')) out_.append(LineEnds()).append("])");
    out_ += multiline ? "))" : R"(\z)))";
  }

  void TranslateAtom() {
    const bool quoted = quoting_;
    const char32_t c = TakeCharacter();
    switch (quoted ? U'a' : c) {
      case '\\':
        TranslateEscape();
        break;
      case '[':
        TranslateClass(0);
        break;
      case '(':
        TranslateGroup();
        break;
      case ')':
        if (flags_.size() == 1) RejectRegex(pattern_, "a ')' closes nothing");
        flags_.pop_back();
        out_ += ')';
        break;
      case '.':
        out_ += Has('s') ? "(?s:.)" : fmt::format("[^{}]", LineEnds());
        break;
      case '^':
        out_ += Has('m') ? fmt::format(R"((?:(?<![^{}])(?!\z){}))", LineEnds(),
                                       Has('d') ? "" : R"((?!(?<=\r)\n))")
                         : "^";
        break;
      case '$':
        WriteLineEnd(Has('m'));
        break;
      case '{':
        if (LeadingDigits(pattern_.substr(at_)).empty()) {
          RejectRegex(pattern_, "a '{' starts no count; escape it");
        }
        out_.append("{").append(TakeThrough('}')).append("}");
        break;
      case '*':
        if (out_.ends_with('(')) RejectRegex(pattern_, "a '*' follows nothing");
        [[fallthrough]];
      case '+':
      case '?':
      case '|':
        out_ += static_cast<char>(c);
        break;
      default:
        WriteLiteral(c);
    }
  }

  void TranslateGroup() {
    flags_.push_back(flags_.back());
    out_ += '(';
    if (!Take("?")) return;
    out_ += '?';
    for (const string_view kind : {"=", "!", ">", "<=", "<!"}) {
      if (Take(kind)) {
        out_ += kind;
        return;
      }
    }
    if (Take("<")) {
      out_.append("<").append(TakeThrough('>')).append(">");
      return;
    }
    std::string flags = flags_.back();
    bool on = true;
    char32_t c = 0;
    while ((c = TakeCharacter()) != ':' && c != ')') {
      if (c == '-') {
        on = false;
      } else if (std::u32string_view(U"idmsuxU").find(c) == kNone) {
        RejectRegex(pattern_, "it has an unknown kind of group or flag");
      } else {
        std::erase(flags, static_cast<char>(c));
        if (on) flags += static_cast<char>(c);
      }
    }
    if (c == ')') flags_.pop_back();
    flags_.back() = flags;
    out_.append(Has('i') ? "i" : "-i").push_back(static_cast<char>(c));
  }

  void TranslateEscape() {
    const char next = at_ < pattern_.size() ? pattern_[at_] : '\0';
    if (Take("b") || Take("B")) {
      // Java 17 counts all letters and digits as word characters here, although \w does not.
      constexpr string_view kWord = R"([\p{L}\p{Nd}\p{Mn}_])";
      out_ += for_ascii_ ? fmt::format("\\{}", next)
                         : fmt::format("(?:(?<={0})(?{1}{0})|(?<!{0})(?{2}{0}))", kWord,
                                       next == 'b' ? '!' : '=', next == 'b' ? '=' : '!');
    } else if (Take("Z")) {
      WriteLineEnd(false);
    } else if (Take("k<")) {
      out_.append("\\k<").append(TakeThrough('>')).append(">");
    } else if (next >= '1' && next <= '9') {
      const string_view digits = LeadingDigits(pattern_.substr(at_, 2));
      const bool two = digits.size() == 2 && std::stoi(std::string(digits)) <= GroupsSoFar();
      out_ += fmt::format("\\g{{{}}}", digits.substr(0, two ? 2 : 1));
      at_ += two ? 2 : 1;
    } else if (Take("A") || Take("z") || Take("G") || Take("R") || Take("X")) {
      out_.append("\\").push_back(next);
    } else if (!TranslateClassEscape()) {
      WriteLiteral(EscapedCharacter());
    }
  }

  int GroupsSoFar() const {
    int groups = 0;
    for (size_t at = out_.find('('); at != kNone; at = out_.find('(', at + 1)) {
      const string_view rest = string_view(out_).substr(at + 1);
      const bool named = rest.size() > 2 && rest.starts_with("?<") && IsAsciiLetter(rest[2]);
      groups += !rest.starts_with('?') || named ? 1 : 0;
    }
    return groups;
  }

  // After a backslash: writes a class such as \d or \p{Lu}, if one follows.
  bool TranslateClassEscape() {
    if (at_ == pattern_.size() || string_view("dDsSwWhHvVpP").find(pattern_[at_]) == kNone) {
      return false;
    }
    const char letter = pattern_[at_++];
    const auto kind = static_cast<char>(letter | 0x20);
    std::string contents;
    if (kind == 'p') {
      contents = Property(Take("{") ? TakeThrough('}') : pattern_.substr(at_++, 1));
      at_ = std::min(at_, pattern_.size());
    } else if (!Has('U') || kind == 'h' || kind == 'v') {
      out_.append("\\").push_back(letter);
      return true;
    } else {
      contents = kind == 'w' ? R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200c}\x{200d})"
                             : Property(kind == 'd' ? "Digit" : "Space");
    }
    out_.append(letter == kind ? "[" : "[^").append(contents).append("]");
    return true;
  }

  std::string Property(string_view name) const {
    for (const string_view prefix : {"In", "block=", "blk="}) {
      if (name.starts_with(prefix)) return Block(name.substr(prefix.size()));
    }
    const bool unicode = name.starts_with("Is") || Has('U');
    if (name.starts_with("Is")) name.remove_prefix(2);
    if (const size_t equals = name.find('='); equals != kNone) name.remove_prefix(equals + 1);
    const auto* const known = std::ranges::find(kNamedClasses, name, &NamedClass::name);
    if (known != std::end(kNamedClasses))
      return std::string(unicode ? known->unicode : known->ascii);
    const bool is_script = u_getPropertyValueEnum(UCHAR_SCRIPT, std::string(name).c_str()) >= 0;
    return fmt::format("\\p{{{}{}}}", is_script ? "sc:" : "", name);
  }

  std::string Block(string_view name) const {
    UErrorCode status = U_ZERO_ERROR;
    icu::UnicodeSet block;
    block.applyPropertyAlias("Block", icu::UnicodeString::fromUTF8(PieceOf(name)), status);
    if (U_FAILURE(status) != 0) RejectRegex(pattern_, fmt::format("no block is called {}", name));
    return fmt::format(R"(\x{{{:x}}}-\x{{{:x}}})", block.getRangeStart(0), block.getRangeEnd(0));
  }

  char32_t Hexadecimal(string_view digits, size_t least) const {
    uint32_t value = 0;
    for (const char digit : digits) {
      if (HexDigitValue(digit) < 0 || value > 0x10FFFF) least = kNone;
      value = value * 16 + HexDigitValue(digit);
    }
    if (digits.size() < least) RejectRegex(pattern_, "a hexadecimal escape is wrong");
    return value;
  }

  char32_t TakeHexadecimal(size_t digits) {
    const char32_t value = Hexadecimal(pattern_.substr(at_, digits), digits);
    at_ += digits;
    return value;
  }

  // After a backslash.
  char32_t EscapedCharacter() {
    const char32_t c = TakeCharacter();
    if (const size_t index = std::u32string_view(U"tnrfae").find(c); index != kNone) {
      return U"\t\n\r\f\a\x1b"[index];
    }
    if (c == 'c') return TakeCharacter() ^ 0x40;
    if (c == 'x') return Take("{") ? Hexadecimal(TakeThrough('}'), 1) : TakeHexadecimal(2);
    if (c == 'u') {
      const char32_t unit = TakeHexadecimal(4);
      if (!U16_IS_LEAD(unit) || !Take("\\u")) return unit;
      return U16_GET_SUPPLEMENTARY(unit, TakeHexadecimal(4));
    }
    if (c == '0') {
      char32_t value = 0;
      const size_t start = at_;
      while (at_ < std::min(start + 3, pattern_.size()) && pattern_[at_] >= '0' &&
             pattern_[at_] <= '7' && value < 040) {
        value = value * 8 + (pattern_[at_++] - '0');
      }
      if (at_ > start) return value;
    }
    if (c == 'N' && Take("{")) {
      UErrorCode status = U_ZERO_ERROR;
      const UChar32 named =
          u_charFromName(U_UNICODE_CHAR_NAME, std::string(TakeThrough('}')).c_str(), &status);
      if (U_SUCCESS(status) != 0) return named;
    }
    if (IsAsciiLetter(c) || IsAsciiDigit(c)) {
      RejectRegex(pattern_, fmt::format("\\{} is a wrong escape", static_cast<char>(c)));
    }
    return c;
  }

  // Java's [^a-z&&[^b]c] becomes [^[a-z]&&[[^b]c]].
  void TranslateClass(int depth) {
    if (depth == kMaxClassNesting) RejectRegex(pattern_, "its classes nest too deeply");
    out_ += Take("^") ? "[^" : "[";
    const size_t start = out_.size();
    size_t operand = start;
    const auto close_operand = [&] { out_.insert(operand, "[").append("]"); };
    while (true) {
      SkipIgnored();
      if (!quoting_ && out_.size() > start && Take("]")) break;
      if (!quoting_ && Take("[")) {
        TranslateClass(depth + 1);
      } else if (!quoting_ && Take("&&")) {
        if (out_.size() == operand || pattern_.substr(at_).starts_with(']')) continue;
        close_operand();
        out_ += "&&";
        operand = out_.size();
      } else {
        TranslateRange();
      }
    }
    if (operand != start) close_operand();
    out_ += ']';
  }

  void TranslateRange() {
    const bool escaped = !quoting_ && Take("\\");
    if (escaped && TranslateClassEscape()) return;
    const char32_t first = escaped ? EscapedCharacter() : TakeCharacter();
    char32_t last = first;
    SkipIgnored();
    const string_view next = pattern_.substr(at_, 2);
    if (!quoting_ && next != "-]" && next != "-[" && Take("-")) {
      SkipIgnored();
      last = !quoting_ && Take("\\") ? EscapedCharacter() : TakeCharacter();
      if (last < first) RejectRegex(pattern_, "a range runs backward");
    }
    // Well-formed text has no surrogates, and PCRE2 refuses to name them.
    if (U_IS_SURROGATE(first) && U_IS_SURROGATE(last)) {
      out_ += R"(\p{Cs})";
      return;
    }
    Write(U_IS_SURROGATE(first) ? 0xE000 : first);
    if (last == first) return;
    out_ += '-';
    Write(U_IS_SURROGATE(last) ? 0xD7FF : last);
  }

  string_view pattern_;
  bool for_ascii_;
  size_t at_ = 0;
  bool quoting_ = false;
  std::vector<std::string> flags_{1};  // the letters that are on, in each open group
  std::string out_;
};

}  // namespace

std::string TranslateJavaRegex(string_view pattern, bool for_ascii) {
  constexpr size_t kMaxLength = 100'000;
  if (pattern.size() > kMaxLength) {
    throw Error(ErrorCode::kLimitExceeded, "A regular expression of {} bytes is longer than {}",
                pattern.size(), kMaxLength);
  }
  return Translator(pattern, for_ascii).Run();
}

std::optional<std::string> LiteralOfJavaRegex(string_view pattern) {
  std::string literal;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) {
      if (IsAsciiLetter(pattern[++at]) || IsAsciiDigit(pattern[at])) return std::nullopt;
    } else if (string_view("\\.[{()*+?^$|").find(pattern[at]) != kNone) {
      return std::nullopt;
    }
    literal += pattern[at];
  }
  // Other bytes could match half of a character, or miss the U+FFFD that invalid bytes read as.
  return !literal.empty() && IsAscii(literal) ? std::optional(literal) : std::nullopt;
}

void RejectRegex(string_view pattern, string_view problem) {
  throw Error(ErrorCode::kInvalidValue, "Wrong regular expression '{}': {}", pattern, problem);
}

}  // namespace skep
