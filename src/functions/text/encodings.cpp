// Functions that turn bytes into text and back.

#include <simdjson.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <bit>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/pattern_cache.h"
#include "types/ascii.h"
#include "types/base64.h"
#include "types/hex.h"
#include "types/unicode.h"
#include "types/utf8.h"

namespace skep {
namespace {

using std::string_view;

Binding BindHex(const Call& call) {
  ExpectCount(call, 1);
  const Type& type = call.arguments[0].type;
  if (type.IsInteger()) {
    return Strict({kBigInt}, kString, PerRow([](int64_t number, std::string& out) {
                    const auto bits = static_cast<uint64_t>(number);
                    for (int shift = (std::bit_width(bits | 1) - 1) & ~3; shift >= 0; shift -= 4) {
                      out += kUpperHexDigits[bits >> shift & 0x0F];
                    }
                  }));
  }
  return Strict(
      Match(call, {type.Is(kBinary) ? kBinary : kString}), kString,
      PerRow([](string_view bytes, std::string& out) { AppendHex(bytes, kUpperHexDigits, out); }));
}

bool Unhex(string_view digits, std::string& out) {
  out.resize((digits.size() + 1) / 2);
  size_t at = 0;
  for (char& byte : out) {
    const bool alone = at == 0 && digits.size() % 2 == 1;
    const int high = alone ? 0 : HexDigitValue(digits[at++]);
    const int low = HexDigitValue(digits[at++]);
    if (high < 0 || low < 0) return false;
    byte = static_cast<char>(high << 4 | low);
  }
  return true;
}

// Hive's decoder reads both alphabets, stops at padding, and passes over anything else.
void Unbase64(string_view text, std::string& digits, std::string& out) {
  static constexpr auto kDigits = [] {
    std::array<char, 256> table{};
    for (char c = '+'; c <= 'z'; ++c) {
      if (IsAsciiLetter(c) || IsAsciiDigit(c) || c == '+' || c == '/') table[c] = c;
    }
    table['-'] = '+';
    table['_'] = '/';
    return table;
  }();
  if (digits.size() < text.size()) digits.resize(text.size());
  char* const kept = digits.data();
  size_t count = 0;
  for (const char c : text) {
    if (c == '=') break;
    const char digit = kDigits[static_cast<unsigned char>(c)];
    kept[count] = digit;
    count += digit != 0 ? 1 : 0;
  }
  AppendFromBase64({digits.data(), count % 4 == 1 ? count - 1 : count}, out);
}

class Charset {
 public:
  // What does not convert is an error if `strict`, and otherwise becomes a question mark or U+FFFD.
  Charset(string_view name, bool strict) : name_(name) {
    // Java writes UTF-16 big-endian after a mark, and ICU has a variant that does just that.
    const std::string icu_name = EqualsIgnoreCase(name, "UTF-16") ? "UTF-16BE,version=1" : name_;
    UErrorCode status = U_ZERO_ERROR;
    if (!name.empty()) converter_.adoptInstead(ucnv_open(icu_name.c_str(), &status));
    if (EqualsIgnoreCase(name, "UTF-16")) {
      reader_.adoptInstead(ucnv_open("UTF-16,version=2", &status));
    }
    if (converter_.isNull() != 0 || U_FAILURE(status) != 0) {
      throw Error(ErrorCode::kInvalidValue, "Unknown character set '{}'", name);
    }
    is_utf8_ = ucnv_getType(converter_.getAlias()) == UCNV_UTF8;
    if (strict) {
      ucnv_setFromUCallBack(converter_.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr,
                            nullptr, &status);
      ucnv_setToUCallBack(Reader(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    } else {
      ucnv_setSubstString(converter_.getAlias(), u"?", 1, &status);
    }
  }

  void Encode(string_view text, std::string& out) {
    if (text.empty() || IsValidUtf8(text)) {
      out = text;
      return;
    }
    const icu::UnicodeString units = icu::UnicodeString::fromUTF8(PieceOf(text));
    out.resize(UCNV_GET_MAX_BYTES_FOR_STRING(size_t{1} * units.length(), 6));
    UErrorCode status = U_ZERO_ERROR;
    const int32_t size =
        units.extract(out.data(), static_cast<int32_t>(std::min<size_t>(out.size(), INT32_MAX)),
                      converter_.getAlias(), status);
    if (U_FAILURE(status) != 0) {
      throw Error(ErrorCode::kInvalidValue, "The text has a character that {} lacks", name_);
    }
    out.resize(size);
  }

  void Decode(string_view bytes, std::string& out) {
    if (IsValidUtf8(bytes)) {
      out = bytes;
      return;
    }
    const icu::StringPiece piece = PieceOf(bytes);
    UErrorCode status = U_ZERO_ERROR;
    const icu::UnicodeString units(piece.data(), piece.size(), Reader(), status);
    if (U_FAILURE(status) != 0) {
      throw Error(ErrorCode::kInvalidValue, "The bytes are not valid {}", name_);
    }
    units.toUTF8String(out);
  }

 private:
  // Whether the character set is UTF-8 and the bytes are valid in it, so that nothing changes.
  bool IsValidUtf8(string_view bytes) const {
    return is_utf8_ && (IsAscii(bytes) || simdjson::validate_utf8(bytes));
  }

  UConverter* Reader() { return (reader_.isValid() != 0 ? reader_ : converter_).getAlias(); }

  std::string name_;
  icu::LocalUConverterPointer converter_;
  icu::LocalUConverterPointer reader_;  // where reading differs from writing
  bool is_utf8_ = false;
};

Binder Conversion(TypeKind from, TypeKind to, void (Charset::*convert)(string_view, std::string&)) {
  return [=](const Call& call) {
    ExpectCount(call, 2);
    const Type& given = call.arguments[0].type;
    if (from == kString) {
      ExpectText(call, 0);
    } else if (!given.Is(kVoid)) {
      ExpectKind(call, 0, from);
    }
    // GenericUDFEncode and GenericUDFDecode report bad input only under a constant character set.
    const std::optional<std::string> constant = ConstantText(call, 1);
    if (constant) const Charset known(*constant, true);
    auto apply = [convert, strict = constant.has_value(), charsets = PatternCache<Charset>()](
                     string_view input, string_view name, std::string& out) mutable {
      (charsets.Get(name, strict).*convert)(input, out);
    };
    return StrictMayFail({from, ExpectText(call, 1)}, to, PerRow(std::move(apply)));
  };
}

}  // namespace

void AddEncodingFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "hex",
       .signature = "hex(value)",
       .doc = "An integer's 64 bits, or the bytes of a string or binary, in hexadecimal.",
       .examples = {{"hex(255)", "FF"}, {"hex('bee')", "626565"}},
       .bind = BindHex});
  functions.push_back(
      {.name = "unhex",
       .signature = "unhex(digits)",
       .doc = "The BINARY that hexadecimal digits stand for; NULL for other text.",
       .examples = {{"CAST(unhex('626565') AS STRING)", "bee"}},
       .bind = Fixed({kString}, kBinary, PerRow([](string_view digits, std::string& out) {
                       return Unhex(digits, out);
                     }))});
  functions.push_back(
      {.name = "base64",
       .signature = "base64(binary)",
       .doc = "The bytes in base64, on one line.",
       .examples = {{"base64(CAST('bees' AS BINARY))", "YmVlcw=="}},
       .bind = Fixed({kBinary}, kString, PerRow([](string_view bytes, std::string& out) {
                       AppendBase64(bytes, out);
                     }))});
  functions.push_back(
      {.name = "unbase64",
       .signature = "unbase64(text)",
       .doc = "The BINARY that base64 stands for. Other characters are skipped.",
       .examples = {{"CAST(unbase64('YmVlcw==') AS STRING)", "bees"}},
       .bind = Fixed({kString}, kBinary,
                     PerRow([digits = std::string()](string_view text, std::string& out) mutable {
                       Unbase64(text, digits, out);
                     }))});
  functions.push_back({.name = "encode",
                       .signature = "encode(text, charset)",
                       .doc = "The text's bytes in a character set such as UTF-16 or ISO-8859-1.",
                       .examples = {{"hex(encode('ä', 'UTF-16'))", "FEFF00E4"}},
                       .bind = Conversion(kString, kBinary, &Charset::Encode)});
  functions.push_back({.name = "decode",
                       .signature = "decode(binary, charset)",
                       .doc = "The text that the bytes stand for in a character set.",
                       .examples = {{"decode(unhex('E4'), 'ISO-8859-1')", "ä"}},
                       .bind = Conversion(kBinary, kString, &Charset::Decode)});
}

}  // namespace skep
