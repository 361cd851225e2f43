// Checksums, digests and AES.

#include <libdeflate.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/pattern_cache.h"
#include "types/hex.h"
#include "types/unicode.h"
#include "types/utf8.h"

namespace skep {
namespace {

using std::string_view;

const unsigned char* BytesOf(string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

[[noreturn]] void RejectAlgorithm(string_view name) {
  throw Error(ErrorCode::kUnsupported, "OpenSSL does not offer {} here", name);
}

class Digest {
 public:
  explicit Digest(string_view name)
      : algorithm_(EVP_MD_fetch(nullptr, std::string(name).c_str(), nullptr), EVP_MD_free) {
    if (!algorithm_) RejectAlgorithm(name);
  }

  void AppendHexOf(string_view bytes, std::string& out) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) != 1 ||
        EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) != 1 ||
        EVP_DigestFinal_ex(context_.get(), digest.data(), &size) != 1) {
      RejectAlgorithm(EVP_MD_get0_name(algorithm_.get()));
    }
    AppendHex({reinterpret_cast<const char*>(digest.data()), size}, kLowerHexDigits, out);
  }

 private:
  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

// A CHAR is hashed with its padding if `padded_to` says so.
KernelPtr DigestKernel(std::string algorithm, size_t padded_to = 0) {
  return PerRow([algorithm = std::move(algorithm), padded_to, digests = PatternCache<Digest>(),
                 padded = std::string()](string_view bytes, std::string& out) mutable {
    if (padded_to > 0) {
      padded.clear();
      AppendPadded(bytes, padded_to, padded);
      bytes = padded;
    }
    digests.Get(algorithm).AppendHexOf(bytes, out);
  });
}

Binder OfBytes(const Type& result, const KernelPtr& kernel) {
  return Overloads({{{kString}, result, kernel}, {{kBinary}, result, kernel}});
}

Binding BindSha2(const Call& call) {
  ExpectCount(call, 2);
  std::vector<Type> types = {ExpectTextOrBinary(call, 0), ExpectInt(call, 1)};
  const Value given = ExpectConstant(call, 1, kInt);
  const int64_t bits = given.IsNull() ? -1 : (given.integer() == 0 ? 256 : given.integer());
  if (bits != 1 && bits != 224 && bits != 256 && bits != 384 && bits != 512) {
    return Always(Value(), kString);
  }
  return Strict(std::move(types), kString, DigestKernel(fmt::format("SHA{}", bits)));
}

Binding BindMaskHash(const Call& call) {
  ExpectCount(call, 1, kAnyCount);
  const Type& type = ExpectPrimitive(call, 0);
  if (!type.IsText()) return Always(Value(), type);
  const bool long_digest = EqualsIgnoreCase(
      Trim(call.context.settings->GetString("hive.masking.algo", "sha256")), "sha512");
  const Type result =
      type.Is(kString) ? type : (type.Is(kChar) ? Type::Char(255) : Type::Varchar(65'535));
  return Strict(
      {}, result,
      DigestKernel(long_digest ? "SHA512" : "SHA256", type.Is(kChar) ? type.length() : 0));
}

// Java's plain "AES": the ECB mode with PKCS#5 padding.
class Cipher {
 public:
  Cipher(string_view key, bool encrypts) : encrypts_(encrypts) {
    const std::string name = fmt::format("AES-{}-ECB", 8 * key.size());
    if (EVP_CipherInit_ex2(context_.get(), EVP_get_cipherbyname(name.c_str()), BytesOf(key),
                           nullptr, encrypts ? 1 : 0, nullptr) != 1) {
      RejectAlgorithm(name);
    }
  }

  bool Apply(string_view input, std::string& out) {
    if (input.empty() && !encrypts_) return true;
    out.resize(input.size() + EVP_MAX_BLOCK_LENGTH);
    auto* const output = reinterpret_cast<unsigned char*>(out.data());
    int body = 0;
    int tail = 0;
    if (EVP_CipherInit_ex2(context_.get(), nullptr, nullptr, nullptr, -1, nullptr) != 1 ||
        EVP_CipherUpdate(context_.get(), output, &body, BytesOf(input), PieceOf(input).size()) !=
            1 ||
        EVP_CipherFinal_ex(context_.get(), output + body, &tail) != 1) {
      ERR_clear_error();
      return false;
    }
    out.resize(body + tail);
    return true;
  }

 private:
  bool encrypts_;
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free};
};

Binder Aes(bool encrypts) {
  return [encrypts](const Call& call) {
    ExpectCount(call, 2);
    const Type input = encrypts ? ExpectTextOrBinary(call, 0) : ExpectKind(call, 0, kBinary);
    auto apply = [encrypts, ciphers = PatternCache<Cipher>()](string_view bytes, string_view key,
                                                              std::string& out) mutable {
      if (key.size() != 16 && key.size() != 24 && key.size() != 32) return false;
      return ciphers.Get(key, encrypts).Apply(bytes, out);
    };
    return Strict({input, ExpectTextOrBinary(call, 1)}, kBinary, PerRow(std::move(apply)));
  };
}

}  // namespace

void AddDigestFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "crc32",
                       .signature = "crc32(text | binary)",
                       .doc = "The CRC-32 checksum, as a BIGINT.",
                       .examples = {{"crc32('123456789')", "3421780262"}},
                       .bind = OfBytes(kBigInt, PerRow([](string_view bytes) {
                                         return int64_t{
                                             libdeflate_crc32(0, bytes.data(), bytes.size())};
                                       }))});
  functions.push_back({.name = "md5",
                       .signature = "md5(text | binary)",
                       .doc = "The MD5 digest, in hexadecimal.",
                       .examples = {{"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"}},
                       .bind = OfBytes(kString, DigestKernel("MD5"))});
  functions.push_back({.name = "sha1",
                       .aliases = {"sha"},
                       .signature = "sha1(text | binary)",
                       .doc = "The SHA-1 digest, in hexadecimal.",
                       .examples = {{"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"}},
                       .bind = OfBytes(kString, DigestKernel("SHA1"))});
  functions.push_back(
      {.name = "sha2",
       .signature = "sha2(text | binary, bits)",
       .doc = "The SHA-2 digest of 224, 256 (also 0), 384 or 512 bits, in hexadecimal.",
       .examples = {{"sha2('abc', 224)",
                     "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"}},
       .bind = BindSha2});
  functions.push_back(
      {.name = "mask_hash",
       .signature = "mask_hash(value)",
       .doc = "A string's SHA-256 digest, or SHA-512 if `hive.masking.algo` is sha512. NULL for "
              "other types.",
       .examples = {{"substr(mask_hash('abc'), 1, 8)", "ba7816bf"}},
       .bind = BindMaskHash});
  functions.push_back(
      {.name = "aes_encrypt",
       .signature = "aes_encrypt(text | binary, key)",
       .doc = "Encrypts with AES in ECB mode, as Hive does. NULL unless the key has 16, 24 or 32 "
              "bytes.",
       .examples = {{"length(aes_encrypt('bee', '0123456789abcdef'))", "16"}},
       .bind = Aes(true)});
  functions.push_back(
      {.name = "aes_decrypt",
       .signature = "aes_decrypt(binary, key)",
       .doc = "The BINARY that aes_encrypt was given; NULL if the key or the padding is wrong.",
       .examples = {{"CAST(aes_decrypt(aes_encrypt('bee', space(16)), space(16)) AS STRING)",
                     "bee"}},
       .bind = Aes(false)});
}

}  // namespace skep
