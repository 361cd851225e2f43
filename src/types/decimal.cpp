#include "types/decimal.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "common/strings.h"
#include "types/java_digits.h"
#include "types/number_text.h"
#include "types/scaled_real.h"

namespace skep {
namespace {

// A number as written: its first 38 significant digits, and whether the next one rounds them up.
struct WrittenNumber {
  Int128 unscaled = 0;
  int64_t scale = 0;
  bool rounds_up = false;

  Int128 Rounded() const {
    if (!rounds_up) return unscaled;
    return unscaled < 0 ? unscaled - 1 : unscaled + 1;
  }
};

std::optional<int64_t> ParseExponent(std::string_view text) {
  if (text.empty()) return 0;
  if ((text[0] != 'e' && text[0] != 'E') || text.find('.') != std::string_view::npos) {
    return std::nullopt;
  }
  return ParseIntegerAs<int32_t>(text.substr(1));
}

std::optional<WrittenNumber> ReadNumber(std::string_view text) {
  if (!text.empty() && (text.front() <= ' ' || text.back() <= ' ')) text = Trim(text);
  const bool negative = text.starts_with('-');
  size_t at = negative || text.starts_with('+') ? 1 : 0;
  WrittenNumber number;
  bool in_fraction = false;
  bool has_digits = false;
  bool is_cut = false;
  for (; at < text.size(); ++at) {
    const int digit = text[at] - '0';
    if (digit < 0 || digit > 9) {
      if (text[at] != '.' || std::exchange(in_fraction, true)) break;
      continue;
    }
    has_digits = true;
    if (number.unscaled < PowerOfTen(Type::kMaxPrecision - 1)) {
      number.unscaled = number.unscaled * 10 + digit;
      number.scale += in_fraction ? 1 : 0;
    } else {
      if (!std::exchange(is_cut, true)) number.rounds_up = digit >= 5;
      number.scale -= in_fraction ? 0 : 1;
    }
  }
  const std::optional<int64_t> exponent = ParseExponent(text.substr(at));
  if (!has_digits || !exponent) return std::nullopt;
  number.scale -= *exponent;
  if (negative) number.unscaled = -number.unscaled;
  return number;
}

std::optional<Int128> Fit(const WrittenNumber& number, int precision, int scale) {
  const Int128 digits = number.scale > scale ? number.unscaled : number.Rounded();
  return Rescale(digits, number.scale, precision, scale);
}

// JavaDigits but for zeros at the end, in a third of the time, for the doubles whose last bit is
// worth from 2^-85 to 2^-2. Counted in the largest power of ten below that bit, they are exact in
// 128 bits, and at most one multiple of ten reads back as the value.
std::optional<ShortestDigits> PaddedDigits(double value) {
  struct Unit {
    uint64_t last_bit = 0;  // in 2^-60 of the unit
    int exponent = 0;
  };
  static constexpr auto kUnits = [] {
    std::array<Unit, 84> units{};
    for (int bit = 2; bit < std::ssize(units) + 2; ++bit) {
      int places = 0;
      while (PowerOfTen(places) < Int128{1} << bit) ++places;
      units[bit - 2] = {static_cast<uint64_t>(PowerOfTen(places) >> places << (60 + places - bit)),
                        -places};
    }
    return units;
  }();
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t fraction = bits << 12 >> 12;
  const uint64_t index = 1073 - (bits << 1 >> 53);
  if (index >= kUnits.size() || fraction == 0) return std::nullopt;
  const Unit& unit = kUnits[index];
  // These two have 64 bits after the point.
  const UInt128 exact = UInt128{(fraction | uint64_t{1} << 52) << 4} * unit.last_bit;
  const UInt128 margin = UInt128{unit.last_bit} << 3;
  const auto whole = [](UInt128 number) { return static_cast<int64_t>(number >> 64); };
  const int64_t tens = whole(exact + margin) / 10 * 10;
  const int64_t nearest = whole(exact + INT64_MAX + (whole(exact) & 1));
  // Without a branch, which would be mispredicted for every other value.
  const int64_t has_tens = (whole(exact - margin) - tens) >> 63;
  const int64_t digits = nearest + ((tens - nearest) & has_tens);
  const int64_t sign = static_cast<int64_t>(bits) >> 63;
  return ShortestDigits{(digits ^ sign) - sign, unit.exponent};
}

template <typename Real>
std::optional<Int128> RealToDecimal(Real value, int precision, int scale) {
  // At a finer scale, few values have digits enough to tell.
  const bool may_tell = scale < std::numeric_limits<Real>::digits10;
  if (const auto scaled = may_tell ? ScaledUnlessNearTie(value, scale) : std::nullopt) {
    const Int128 unscaled = static_cast<int64_t>(*scaled);
    return FitsPrecision(unscaled, precision) ? std::optional(unscaled) : std::nullopt;
  }
  if constexpr (std::is_same_v<Real, double>) {
    if (const std::optional<ShortestDigits> padded = PaddedDigits(value)) {
      return Rescale(padded->digits, -padded->exponent, precision, scale);
    }
  }
  if (!std::isfinite(value)) return std::nullopt;
  const ShortestDigits shortest = JavaDigits(value);
  return Rescale(shortest.digits, -shortest.exponent, precision, scale);
}

// One division rounds correctly when both of its operands are exact.
template <typename Real, int kExactPowers>
std::optional<Real> DivideExactly(Int128 unscaled, int scale) {
  static constexpr auto kPowers = [] {
    std::array<Real, kExactPowers + 1> powers{};
    for (size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<Real>(kPowersOfTen[i]);
    return powers;
  }();
  if (scale > kExactPowers || Magnitude(unscaled) >> std::numeric_limits<Real>::digits != 0) {
    return std::nullopt;
  }
  return static_cast<Real>(static_cast<int64_t>(unscaled)) / kPowers[static_cast<size_t>(scale)];
}

using TextBuffer = std::array<char, 64>;

std::string_view Scientific(Int128 unscaled, int scale, TextBuffer& buffer) {
  return {buffer.data(), fmt::format_to(buffer.data(), FMT_COMPILE("{}e{}"), unscaled, -scale)};
}

}  // namespace

int DigitCount(Int128 value) {
  const auto* const above = std::upper_bound(
      kPowersOfTen.begin() + 1, kPowersOfTen.end(), Magnitude(value),
      [](UInt128 magnitude, Int128 power) { return magnitude < Magnitude(power); });
  return static_cast<int>(above - kPowersOfTen.begin());
}

std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale) {
  const std::optional<WrittenNumber> number = ReadNumber(text);
  return number ? Fit(*number, precision, scale) : std::nullopt;
}

Type Decimal::NarrowestType() const {
  return Type::Decimal(std::max(DigitCount(unscaled), scale), scale);
}

std::optional<Decimal> ParseDecimal(std::string_view text) {
  const std::optional<WrittenNumber> number = ReadNumber(text);
  if (!number) return std::nullopt;
  const auto scale = static_cast<int>(std::clamp<int64_t>(number->scale, 0, Type::kMaxPrecision));
  // Rounding 38 nines up makes one digit more, which costs one of the fraction.
  for (int kept = scale; kept >= std::max(scale - 1, 0); --kept) {
    if (const auto unscaled = Fit(*number, Type::kMaxPrecision, kept)) {
      return WithoutTrailingZeros({*unscaled, kept});
    }
  }
  return std::nullopt;
}

Decimal WithoutTrailingZeros(Decimal value) {
  auto strip = [scale = value.scale](auto unscaled) mutable {
    for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
    return Decimal{unscaled, scale};
  };
  return FitsInt64(value.unscaled) ? strip(static_cast<int64_t>(value.unscaled))
                                   : strip(value.unscaled);
}

void AppendDecimal(Int128 unscaled, int scale, std::string& out) {
  TextBuffer buffer;
  const UInt128 magnitude = Magnitude(unscaled);
  const char* const end =
      FitsInt64(unscaled)
          ? fmt::format_to(buffer.data(), FMT_COMPILE("{}"), static_cast<uint64_t>(magnitude))
          : fmt::format_to(buffer.data(), FMT_COMPILE("{}"), magnitude);
  const std::string_view digits(buffer.data(), end);
  const auto fraction = static_cast<size_t>(scale);
  if (unscaled < 0) out += '-';
  if (digits.size() <= fraction) {
    out.append("0.").append(fraction - digits.size(), '0').append(digits);
    return;
  }
  out += digits.substr(0, digits.size() - fraction);
  if (fraction == 0) return;
  out += '.';
  out += digits.substr(digits.size() - fraction);
}

double DecimalToDouble(Int128 unscaled, int scale) {
  if (const auto exact = DivideExactly<double, 22>(unscaled, scale)) return *exact;
  TextBuffer buffer;
  return ParseDouble(Scientific(unscaled, scale, buffer)).value_or(0);
}

float DecimalToFloat(Int128 unscaled, int scale) {
  if (const auto exact = DivideExactly<float, 10>(unscaled, scale)) return *exact;
  TextBuffer buffer;
  return ParseFloat(Scientific(unscaled, scale, buffer)).value_or(0);
}

std::optional<Int128> DoubleToDecimal(double value, int precision, int scale) {
  return RealToDecimal(value, precision, scale);
}

std::optional<Int128> FloatToDecimal(float value, int precision, int scale) {
  return RealToDecimal(value, precision, scale);
}

Type DecimalTypeOf(const Type& type) {
  switch (type.kind()) {
    case TypeKind::kDecimal:
      return type;
    case TypeKind::kVoid:
      return Type::Decimal(1, 0);
    case TypeKind::kTinyInt:
      return Type::Decimal(3, 0);
    case TypeKind::kSmallInt:
      return Type::Decimal(5, 0);
    case TypeKind::kInt:
      return Type::Decimal(10, 0);
    case TypeKind::kBigInt:
      return Type::Decimal(19, 0);
    case TypeKind::kFloat:
      return Type::Decimal(7, 7);
    case TypeKind::kDouble:
      return Type::Decimal(15, 15);
    default:
      return Type::Decimal(Type::kMaxPrecision, 18);
  }
}

}  // namespace skep
