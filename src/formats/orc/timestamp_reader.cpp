#include <algorithm>
#include <array>

#include "formats/orc/column_reader.h"
#include "types/calendar.h"

namespace skep::orc_format {
namespace {

constexpr int64_t SecondsAt(CivilDate date) { return DaysFromCivil(date) * kSecondsPerDay; }

// The low three bits say how many zeros were cut off.
int32_t DecodeNanos(uint64_t encoded) {
  static constexpr std::array<uint32_t, 8> kFactors = {1,       100,       1'000,      10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
  return static_cast<int32_t>(static_cast<uint32_t>(encoded >> 3) * kFactors[encoded & 7]);
}

// Seconds count from the start of 2015 in the writer's zone; a value is that zone's wall clock.
class TimestampReader final : public ColumnReader {
 public:
  TimestampReader(Stripe& stripe, uint32_t column, TimeZone zone)
      : ColumnReader(stripe, column),
        seconds_(stripe, column, StreamKind::kData, Sign::kSigned),
        nanos_(stripe, column, StreamKind::kSecondary, Sign::kUnsigned),
        zone_(std::move(zone)),
        is_utc_(zone_.IsUtc()),
        is_proleptic_(stripe.tail().is_proleptic),
        is_from_java_(stripe.tail().writer.id == WriterId::kJava),
        epoch_(SplitNanos(zone_.ToInstant(MidnightOf(DaysFromCivil({2015, 1, 1}))), kNanosPerSecond)
                   .whole),
        standard_offset_(std::min(zone_.OffsetAt(SecondsAt({2037, 1, 1})),
                                  zone_.OffsetAt(SecondsAt({2037, 7, 1})))) {
    SeekWith({&seconds_, &nanos_});
  }

 private:
  void ReadValues(Selection values, Target target) override {
    const uint64_t* seconds = seconds_.Next(Extent(values));
    const uint64_t* nanos = nanos_.Next(Extent(values));
    auto* out = target.Data<duckdb::hugeint_t>();
    for (size_t i = 0; i < values.count; ++i) {
      out[i] = ToHuge(Decode(seconds[values[i]], DecodeNanos(nanos[values[i]])));
    }
  }

  void SkipValues(uint64_t count) override {
    seconds_.Skip(count);
    nanos_.Skip(count);
  }

  Int128 Decode(uint64_t stored_seconds, int32_t nanos) const {
    // Java cannot hold a time beyond this, so only damage gives one.
    constexpr int64_t kLimit = int64_t{1} << 53;
    int64_t seconds = std::clamp(static_cast<int64_t>(stored_seconds), -kLimit, kLimit) + epoch_;
    // Writers round milliseconds toward zero, not down (TreeReaderFactory.TimestampTreeReader).
    if (seconds < 0 && nanos >= kNanosPerMilli) --seconds;
    if (!is_utc_) seconds += OffsetAt(seconds);
    const Int128 value = Int128{seconds} * kNanosPerSecond + nanos;
    const bool is_julian = seconds < kFirstGregorianDay * kSecondsPerDay && !is_proleptic_;
    return is_julian ? HybridToProlepticNanos(value) : value;
  }

  // java.util.TimeZone knows no rule before 1900, and uses today's standard time there.
  int32_t OffsetAt(int64_t seconds) const {
    constexpr int64_t kFirstJavaRule = SecondsAt({1900, 1, 1});
    return is_from_java_ && seconds < kFirstJavaRule ? standard_offset_ : zone_.OffsetAt(seconds);
  }

  IntegerDecoder<uint64_t> seconds_;
  IntegerDecoder<uint64_t> nanos_;
  TimeZone zone_;
  bool is_utc_;
  bool is_proleptic_;
  bool is_from_java_;
  int64_t epoch_;
  int32_t standard_offset_;
};

}  // namespace

std::unique_ptr<ColumnReader> MakeTimestampReader(Stripe& stripe, uint32_t column,
                                                  const Type& type) {
  return std::make_unique<TimestampReader>(
      stripe, column, type.Is(TypeKind::kInstant) ? TimeZone() : stripe.WriterZone());
}

}  // namespace skep::orc_format
