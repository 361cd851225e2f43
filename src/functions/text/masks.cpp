// Functions that hide the characters or digits of a value.

#include <unicode/uchar.h>

#include <algorithm>

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "types/calendar.h"
#include "types/utf16.h"

namespace skep {
namespace {

constexpr int64_t kUnmasked = -1;

enum class Reach : uint8_t { kAll, kFirst, kLast, kAllButFirst, kAllButLast };

class Mask {
 public:
  Mask(const Call& call, Reach reach) : reach_(reach) {
    size_t index = 1;
    const auto option = [&](int64_t fallback, bool is_character) -> int64_t {
      const size_t i = index++;
      if (i >= call.arguments.size()) return fallback;
      const Type& type = call.arguments[i].type;
      const Value value = ExpectConstant(call, i, type.IsInteger() ? kInt : kString);
      if (value.IsNull()) return fallback;
      if (type.IsInteger()) return value.integer();
      if (value.bytes().empty()) return fallback;
      size_t start = 0;
      if (is_character) return NextCodePoint(value.bytes(), start);
      const Value number = ExpectConstant(call, i, kInt);
      if (number.IsNull()) RejectArgument(call, i, "an integer");
      return number.integer();
    };
    const auto character = [&](int64_t fallback) {
      const int64_t code = option(fallback, true);
      if (code < kUnmasked || code > UCHAR_MAX_VALUE)
        RejectArgument(call, index - 1, "a character");
      return code;
    };
    if (reach != Reach::kAll) count_ = std::max<int64_t>(option(4, false), 0);
    upper_ = character('X');
    lower_ = character('x');
    digit_ = character('n');
    other_ = character(kUnmasked);
    number_ = option(1, false);
    day_ = option(1, false);
    month_ = option(0, false);
    year_ = option(0, false);
    if (number_ < 0 || number_ > 9) number_ = 1;
    if (day_ != kUnmasked && (day_ < 1 || day_ > 31)) day_ = 1;
    if (month_ != kUnmasked && (month_ < 0 || month_ > 11)) month_ = 0;
  }

  void OfText(std::string_view text, std::string& out) const {
    const auto length = static_cast<int64_t>(Utf16Length(text));
    int64_t position = 0;
    for (size_t at = 0; at < text.size();) {
      const char32_t given = NextCodePoint(text, at);
      const int64_t last = position + (given > 0xFFFF ? 1 : 0);
      const bool hides = Hides(position, length) || Hides(last, length);
      const int64_t masked = hides ? StandInFor(given) : kUnmasked;
      position = last + 1;
      AppendCodePoint(masked == kUnmasked ? given : static_cast<char32_t>(masked), out);
    }
  }

  // The caller narrows the result, which wraps as Java's arithmetic does.
  uint64_t OfInteger(int64_t value) const {
    const std::string digits = fmt::to_string(value < 0 ? -static_cast<uint64_t>(value) : value);
    uint64_t masked = 0;
    for (int64_t i = 0; i < std::ssize(digits); ++i) {
      masked = masked * 10 + (Hides(i, std::ssize(digits)) ? number_ : digits[i] - '0');
    }
    return value < 0 ? -masked : masked;
  }

  int32_t OfDate(int32_t days) const {
    CivilDate date = CivilFromDays(days);
    if (year_ != kUnmasked) date.year = static_cast<int32_t>(year_);
    if (month_ != kUnmasked) date.month = static_cast<int32_t>(month_) + 1;
    if (day_ != kUnmasked) date.day = static_cast<int32_t>(day_);
    if (date.day > DaysInMonth(date.year, date.month)) {
      throw Error(ErrorCode::kInvalidValue, "The masked date {}-{}-{} does not exist", date.year,
                  date.month, date.day);
    }
    return static_cast<int32_t>(DaysFromCivil(date));
  }

 private:
  bool Hides(int64_t position, int64_t length) const {
    switch (reach_) {
      case Reach::kAll:
        return true;
      case Reach::kFirst:
        return position < count_;
      case Reach::kLast:
        return position >= length - count_;
      case Reach::kAllButFirst:
        return position >= count_;
      case Reach::kAllButLast:
        return position < length - count_;
    }
    return true;
  }

  int64_t StandInFor(char32_t character) const {
    switch (u_charType(static_cast<UChar32>(character))) {
      case U_UPPERCASE_LETTER:
        return upper_;
      case U_LOWERCASE_LETTER:
        return lower_;
      case U_DECIMAL_DIGIT_NUMBER:
        return digit_;
      default:
        return other_;
    }
  }

  Reach reach_;
  int64_t count_ = 0;
  int64_t upper_;
  int64_t lower_;
  int64_t digit_;
  int64_t other_;
  int64_t number_;
  int64_t day_;
  int64_t month_;  // from 0
  int64_t year_;
};

// BaseMaskUDF masks a CHAR with its padding, and forgets the length of CHAR and VARCHAR.
Binding BindTextMask(const Mask& mask, const Type& type) {
  if (!type.Is(kChar)) {
    return SeesNulls(
        {}, type.Is(kVarchar) ? Type::Varchar(65'535) : type,
        PerRow([mask](std::string_view text, std::string& out) { mask.OfText(text, out); }));
  }
  return SeesNulls({}, Type::Char(255),
                   PerRow([mask, length = type.length()](std::string_view text, std::string& out) {
                     std::string padded;
                     AppendPadded(text, length, padded);
                     mask.OfText(padded, out);
                     out.resize(WithoutTrailingSpaces(out).size());
                   }));
}

Binder Masking(Reach reach) {
  return [reach](const Call& call) -> Binding {
    ExpectCount(call, 1, kAnyCount);
    const Type& type = ExpectPrimitive(call, 0);
    const Mask mask(call, reach);
    if (type.IsText()) return BindTextMask(mask, type);
    if (type.Is(kDate)) {
      return {.result = type, .kernel = PerRow([mask](int32_t days) { return mask.OfDate(days); })};
    }
    if (!type.IsInteger()) return Always(Value(), type);
    const int spare_bits = 64 - (8 << (static_cast<int>(type.kind()) - static_cast<int>(kTinyInt)));
    return SeesNulls({}, type, PerRow([mask, spare_bits](int64_t value) {
                       return static_cast<int64_t>(mask.OfInteger(value) << spare_bits) >>
                              spare_bits;
                     }));
  };
}

}  // namespace

void AddMaskFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "mask",
       .signature = "mask(value[, upper, lower, digit, other, number, day, month, year])",
       .doc = "Hides a string's capitals, small letters, digits and other characters (by default "
              "as X, x, n and not at all), an integer's digits (as 1) or a date's day, month from "
              "0 and year. An option of -1 hides nothing. Other types give NULL.",
       .examples = {{"mask('Bee-42')", "Xxx-nn"}, {"mask('Bee-42', '*', '*', -1)", "***-42"}},
       .bind = Masking(Reach::kAll)});
  functions.push_back({.name = "mask_first_n",
                       .signature = "mask_first_n(value[, n, option, ...])",
                       .doc = "As mask, for the first `n` characters or digits, by default 4.",
                       .examples = {{"mask_first_n('Bee-42', 2)", "Xxe-42"}},
                       .bind = Masking(Reach::kFirst)});
  functions.push_back({.name = "mask_last_n",
                       .signature = "mask_last_n(value[, n, option, ...])",
                       .doc = "As mask, for the last `n` characters or digits, by default 4.",
                       .examples = {{"mask_last_n(987654)", "981111"}},
                       .bind = Masking(Reach::kLast)});
  functions.push_back(
      {.name = "mask_show_first_n",
       .signature = "mask_show_first_n(value[, n, option, ...])",
       .doc = "As mask, for all but the first `n` characters or digits, by default 4.",
       .examples = {{"mask_show_first_n('Bee-42', 2)", "Bex-nn"}},
       .bind = Masking(Reach::kAllButFirst)});
  functions.push_back(
      {.name = "mask_show_last_n",
       .signature = "mask_show_last_n(value[, n, option, ...])",
       .doc = "As mask, for all but the last `n` characters or digits, by default 4.",
       .examples = {{"mask_show_last_n('5500-1234')", "nnnn-1234"}},
       .bind = Masking(Reach::kAllButLast)});
}

}  // namespace skep
