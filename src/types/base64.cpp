#include "types/base64.h"

#include <openssl/evp.h>

#include <algorithm>

#include "common/error.h"

namespace skep {
namespace {

// OpenSSL counts the encoded form in an int.
int CheckedSize(std::string_view text) {
  if (text.size() > INT32_MAX / 2) {
    throw Error(ErrorCode::kLimitExceeded, "A value of {} bytes is too long for base64",
                text.size());
  }
  return static_cast<int>(text.size());
}

const unsigned char* BytesOf(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* Extend(std::string& out, size_t added) {
  out.resize(out.size() + added);
  return reinterpret_cast<unsigned char*>(out.data() + out.size() - added);
}

}  // namespace

void AppendBase64(std::string_view bytes, std::string& out) {
  const int size = CheckedSize(bytes);
  // The closing NUL that OpenSSL writes lands on the string's own.
  EVP_EncodeBlock(Extend(out, (bytes.size() + 2) / 3 * 4), BytesOf(bytes), size);
}

bool AppendFromBase64(std::string_view text, std::string& out) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  if (text.size() % 4 == 1 || text.find('=') != std::string_view::npos) return false;
  std::string padded(text);
  padded.append((4 - text.size() % 4) % 4, 'A');
  const int size = CheckedSize(padded);
  const size_t start = out.size();
  const int decoded = EVP_DecodeBlock(Extend(out, padded.size() / 4 * 3), BytesOf(padded), size);
  const bool is_valid = decoded == size / 4 * 3;
  out.resize(is_valid ? start + text.size() * 3 / 4 : start);
  return is_valid;
}

}  // namespace skep
