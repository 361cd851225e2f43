#include "types/zone_names.h"

#include <unicode/timezone.h>
#include <unicode/tzfmt.h>
#include <unicode/tznames.h>

#include <array>

#include "common/error.h"
#include "types/ascii.h"

namespace skep {
namespace {

// Java knows one set of names per zone, the present one, so all are looked up at this time.
constexpr UDate kRecentMillis = 1'704'067'200'000.0;

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string out;
  return text.toUTF8String(out);
}

void Check(UErrorCode status) {
  if (U_FAILURE(status) != 0) {
    throw Error(ErrorCode::kInternal, "Cannot load time zone names: {}", u_errorName(status));
  }
}

std::string LookUp(const icu::TimeZone& zone, UTimeZoneNameType type, bool full) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString id;
  icu::UnicodeString given;
  icu::TimeZone::getCanonicalID(zone.getID(given), id, status);
  // English has abbreviations for American zones only; the tz database has the rest.
  const std::unique_ptr<icu::TimeZoneNames> names(
      full || type == UTZNM_SHORT_GENERIC
          ? icu::TimeZoneNames::createInstance(icu::Locale::getUS(), status)
          : icu::TimeZoneNames::createTZDBInstance(icu::Locale::getUS(), status));
  Check(status);
  icu::UnicodeString name;
  return ToUtf8(names->getDisplayName(id, type, kRecentMillis, name));
}

}  // namespace

struct ZoneNames::Tables {
  std::unique_ptr<icu::TimeZone> zone;
  // Short and full; standard, daylight and generic.
  std::array<std::optional<std::string>, 6> names;
  std::unique_ptr<icu::TimeZoneFormat> parser;
  std::string last_text;
  std::optional<Named> last_found;
};

ZoneNames::ZoneNames() = default;
ZoneNames::ZoneNames(ZoneNames&& other) noexcept = default;
ZoneNames& ZoneNames::operator=(ZoneNames&& other) noexcept = default;
ZoneNames::~ZoneNames() = default;

ZoneNames::Tables& ZoneNames::tables() {
  if (!tables_) tables_ = std::make_unique<Tables>();
  return *tables_;
}

const std::string& ZoneNames::NameOf(const TimeZone& zone, std::optional<int64_t> epoch_seconds,
                                     bool full) {
  static constexpr std::array kTypes = {UTZNM_SHORT_STANDARD, UTZNM_SHORT_DAYLIGHT,
                                        UTZNM_SHORT_GENERIC,  UTZNM_LONG_STANDARD,
                                        UTZNM_LONG_DAYLIGHT,  UTZNM_LONG_GENERIC};
  Tables& known = tables();
  if (!known.zone) {
    known.zone.reset(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(zone.name())));
  }
  size_t kind = 2;
  if (epoch_seconds) {
    int32_t standard = 0;
    int32_t saving = 0;
    UErrorCode status = U_ZERO_ERROR;
    known.zone->getOffset(static_cast<UDate>(*epoch_seconds) * 1000, 0, standard, saving, status);
    kind = saving != 0 ? 1 : 0;
  }
  const size_t index = kind + (full ? 3 : 0);
  std::optional<std::string>& name = known.names[index];
  if (name) return *name;
  if (zone.name() == "UTC" || zone.name() == "Etc/UTC") {
    return name.emplace(full ? "Coordinated Universal Time" : "UTC");
  }
  const bool is_region = *known.zone != icu::TimeZone::getUnknown() &&
                         zone.name().find_first_of("+:") == std::string::npos;
  name = is_region ? LookUp(*known.zone, kTypes[index], full) : "";
  if (name->empty()) name = zone.name();
  return *name;
}

std::optional<ZoneNames::Named> ZoneNames::Find(std::string_view text) {
  size_t length = 0;
  while (length < text.size() && (IsAsciiLetter(text[length]) || text[length] == ' ')) ++length;
  text = text.substr(0, length);
  Tables& known = tables();
  if (text == known.last_text) return known.last_found;

  UErrorCode status = U_ZERO_ERROR;
  if (!known.parser) {
    known.parser.reset(icu::TimeZoneFormat::createInstance(icu::Locale::getUS(), status));
    Check(status);
  }
  icu::ParsePosition position;
  UTimeZoneFormatTimeType time = UTZFMT_TIME_TYPE_UNKNOWN;
  const std::unique_ptr<icu::TimeZone> zone(known.parser->parse(
      UTZFMT_STYLE_SPECIFIC_SHORT, icu::UnicodeString::fromUTF8(text), position,
      UTZFMT_PARSE_OPTION_ALL_STYLES | UTZFMT_PARSE_OPTION_TZ_DATABASE_ABBREVIATIONS, &time));
  known.last_found.reset();
  if (zone && time != UTZFMT_TIME_TYPE_UNKNOWN) {
    icu::UnicodeString id;
    const int32_t saving = time == UTZFMT_TIME_TYPE_DAYLIGHT ? zone->getDSTSavings() : 0;
    known.last_found = Named{.length = static_cast<size_t>(position.getIndex()),
                             .zone = TimeZone::Named(ToUtf8(zone->getID(id))),
                             .offset = (zone->getRawOffset() + saving) / 1000};
  }
  known.last_text = text;
  return known.last_found;
}

}  // namespace skep
