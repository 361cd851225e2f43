#include "engine/cache/file_key.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <chrono>

namespace skep {
namespace {

void AppendSized(std::string_view text, std::string& key) {
  fmt::format_to(std::back_inserter(key), "{}:{}", text.size(), text);
}

void AppendIds(const Field& field, std::string& key) {
  fmt::format_to(std::back_inserter(key), "#{};", field.id.value_or(-1));
  for (const Field& child : field.type.children()) AppendIds(child, key);
}

// A file that is written again within one tick of its storage's clock keeps its time.
bool IsSettled(const FileStatus& file) {
  using namespace std::chrono_literals;
  const std::chrono::milliseconds modified(file.modified_millis);
  const auto age = std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - modified);
  return age > (modified % 1s == 0s ? 2000ms : 20ms);
}

}  // namespace

std::optional<ReadingOptions> ReadingOptionsOf(const FileLayout& layout) {
  const bool is_orc = layout.format == &OrcFormat();
  if (!is_orc && layout.format != &ParquetFormat()) return std::nullopt;
  FormatOptions options{.declared = layout.options.declared, .zone = layout.options.zone};
  const std::string_view format = is_orc ? "orc." : "parquet.";
  std::string text(format);
  AppendSized(options.zone.name(), text);
  for (const Field& column : options.declared) {
    AppendSized(column.name, text);
    AppendSized(column.type.ToString(), text);
    AppendIds(column, text);
  }
  text += ';';
  for (const auto& [name, value] : layout.options.properties) {
    if (name.find(format) == std::string::npos) continue;
    options.properties.emplace(name, value);
    AppendSized(name, text);
    AppendSized(value, text);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return ReadingOptions{std::move(options), {digest.begin(), digest.end()}};
}

std::optional<FileStatus> IdentityOf(const Split& split) {
  if (split.readable_bytes) return std::nullopt;
  std::optional<FileStatus> file = split.file;
  // A Delta log has no generations. Its objects never change, and asking would cost a wait.
  if (FileSystem& storage = FileSystem::For(split.file.path);
      split.file.generation == 0 && storage.AsObjectStore() == nullptr) {
    file = storage.Stat(split.file.path);
  }
  return file && file->modified_millis > 0 && IsSettled(*file) ? file : std::nullopt;
}

std::string KeyOf(const FileStatus& identity, const ReadingOptions& reading) {
  return fmt::format("{}{} {} {} {}", reading.key, identity.size, identity.modified_millis,
                     identity.generation, identity.path);
}

}  // namespace skep
