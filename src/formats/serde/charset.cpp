#include "formats/serde/charset.h"

#include <unicode/ucnv.h>

#include <cstring>

#include "common/error.h"
#include "common/properties.h"

namespace skep {
namespace {

using Converter = icu::LocalUConverterPointer;

// Null for UTF-8.
Converter OpenConverter(const Properties& properties) {
  const std::string name(Lookup(properties, "serialization.encoding").value_or("UTF-8"));
  if (ucnv_compareNames(name.c_str(), "UTF-8") == 0) return Converter();
  UErrorCode status = U_ZERO_ERROR;
  Converter converter(ucnv_open(name.c_str(), &status));
  // Lines are cut at single bytes before they are converted, which breaks UTF-16 in Hive too.
  if (U_FAILURE(status) != 0 || ucnv_getMinCharSize(converter.getAlias()) > 1) {
    throw Error(ErrorCode::kUnsupported, "The serialization.encoding '{}' is not supported", name);
  }
  return converter;
}

// `convert` is ucnv_toAlgorithmic or ucnv_fromAlgorithmic, with all but its target bound.
template <typename Convert>
UErrorCode AppendConverted(size_t input_bytes, Convert convert, std::string& out) {
  constexpr size_t kMaxGrowth = 4;
  const size_t start = out.size();
  const auto room =
      static_cast<int32_t>(std::min<size_t>((input_bytes + 4) * kMaxGrowth, INT32_MAX));
  out.resize(start + room);
  UErrorCode status = U_ZERO_ERROR;
  const int32_t written = convert(out.data() + start, room, &status);
  out.resize(start + (U_SUCCESS(status) != 0 ? written : 0));
  return status;
}

class CharsetDecoder final : public RowDecoder {
 public:
  CharsetDecoder(Converter converter, std::unique_ptr<RowDecoder> decoder)
      : converter_(std::move(converter)), decoder_(std::move(decoder)) {}

  void Start(const Records& records) override { unconverted_ = &records; }

  void Read(size_t request, Selection rows, duckdb::Vector& out) override {
    if (unconverted_ != nullptr) Convert(*std::exchange(unconverted_, nullptr));
    decoder_->Read(request, rows, out);
  }

  const RecordFault* FirstFault() const override {
    return unconverted_ == nullptr ? decoder_->FirstFault() : nullptr;
  }

 private:
  void Convert(const Records& records) {
    std::string text;
    std::vector<size_t> ends;
    for (const std::string_view record : records.items) {
      const auto convert = [&](char* target, int32_t room, UErrorCode* status) {
        return ucnv_toAlgorithmic(UCNV_UTF8, converter_.getAlias(), target, room, record.data(),
                                  static_cast<int32_t>(record.size()), status);
      };
      if (const UErrorCode status = AppendConverted(record.size(), convert, text);
          U_FAILURE(status) != 0) {
        throw Error(ErrorCode::kCorruptFile, "A line cannot be decoded: {}", u_errorName(status));
      }
      ends.push_back(text.size());
    }
    converted_ = CopyRecords(text, ends);
    decoder_->Start(converted_);
  }

  Converter converter_;
  std::unique_ptr<RowDecoder> decoder_;
  const Records* unconverted_ = nullptr;
  Records converted_;
};

class CharsetEncoder final : public RowEncoder {
 public:
  CharsetEncoder(Converter converter, bool substitutes, std::unique_ptr<RowEncoder> encoder)
      : converter_(std::move(converter)), encoder_(std::move(encoder)) {
    UErrorCode status = U_ZERO_ERROR;
    if (substitutes) {
      ucnv_setSubstChars(converter_.getAlias(), "?", 1, &status);
    } else {
      ucnv_setFromUCallBack(converter_.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr,
                            nullptr, &status);
    }
  }

  void Start(duckdb::DataChunk& chunk) override { encoder_->Start(chunk); }
  std::string Header() const override { return encoder_->Header(); }

  void AppendRecord(size_t row, std::string& out) override {
    record_.clear();
    encoder_->AppendRecord(row, record_);
    const auto convert = [&](char* target, int32_t room, UErrorCode* status) {
      return ucnv_fromAlgorithmic(converter_.getAlias(), UCNV_UTF8, target, room, record_.data(),
                                  static_cast<int32_t>(record_.size()), status);
    };
    if (U_FAILURE(AppendConverted(record_.size(), convert, out)) != 0) {
      throw Error(ErrorCode::kInvalidValue,
                  "The table's serialization.encoding cannot hold {:.80?}", record_)
          .Remedy(fmt::format("SET {}=true to write '?', as Hive does.", kAllowAmbiguousText));
    }
  }

 private:
  Converter converter_;
  std::unique_ptr<RowEncoder> encoder_;
  std::string record_;
};

}  // namespace

std::unique_ptr<RowDecoder> FromCharset(const Properties& properties,
                                        std::unique_ptr<RowDecoder> decoder) {
  Converter converter = OpenConverter(properties);
  if (converter.isNull() != 0) return decoder;
  return std::make_unique<CharsetDecoder>(std::move(converter), std::move(decoder));
}

std::unique_ptr<RowEncoder> ToCharset(const Properties& properties,
                                      std::unique_ptr<RowEncoder> encoder) {
  Converter converter = OpenConverter(properties);
  if (converter.isNull() != 0) return encoder;
  return std::make_unique<CharsetEncoder>(
      std::move(converter), IsTrue(properties, kAllowAmbiguousText), std::move(encoder));
}

}  // namespace skep
