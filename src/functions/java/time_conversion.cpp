#include "functions/java/time_conversion.h"

#include <algorithm>

#include "common/settings.h"
#include "types/calendar.h"
#include "types/date_pattern.h"
#include "types/number_text.h"

namespace skep {

bool AppendTimeConversion(char letter, int64_t millis, std::string& out) {
  // Each letter, and then the pattern of SimpleDateFormat that prints the same.
  static constexpr std::string_view kPatterns[] = {"HHH",
                                                   "Ihh",
                                                   "kH",
                                                   "lh",
                                                   "Mmm",
                                                   "Sss",
                                                   "LSSS",
                                                   "pa",
                                                   "zZ",
                                                   "Zzzz",
                                                   "BMMMM",
                                                   "bMMM",
                                                   "hMMM",
                                                   "AEEEE",
                                                   "aEEE",
                                                   "Yyyyy",
                                                   "yyy",
                                                   "Cyyyy",
                                                   "jDDD",
                                                   "mMM",
                                                   "ddd",
                                                   "ed",
                                                   "RHH:mm",
                                                   "THH:mm:ss",
                                                   "rhh:mm:ss a",
                                                   "DMM/dd/yy",
                                                   "Fyyyy-MM-dd",
                                                   "NSSS'000000'",
                                                   "cEEE MMM dd HH:mm:ss zzz yyyy"};
  if (letter == 's' || letter == 'Q') {
    AppendInteger(letter == 's' ? millis / 1000 : millis, out);
    return true;
  }
  const auto* const entry =
      std::ranges::find(kPatterns, letter, [](std::string_view text) { return text.front(); });
  if (entry == std::end(kPatterns)) return false;
  std::string text;
  DatePattern(entry->substr(1),
              {.style = DateDialect::Style::kSimple, .zone = TimeZone::OfSession(Settings())})
      .Format(Int128{millis} * kNanosPerMilli, text);
  if (letter == 'C') text.resize(text.size() - 2);
  out += letter == 'p' ? ToLower(text) : text;
  return true;
}

}  // namespace skep
