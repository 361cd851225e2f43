#include "engine/scan/file_cache.h"

#include "fs/file_steps.h"

namespace skep {
namespace {

constexpr size_t kMostBytesKept = size_t{64} << 20;

size_t CountLeaves(std::span<const Field> fields) {
  size_t leaves = 0;
  for (const Field& field : fields)
    leaves += std::max<size_t>(CountLeaves(field.type.children()), 1);
  return leaves;
}

// A guess at the memory of a parsed footer, with the statistics that ORC reads later.
size_t FooterMemory(const DataCache::File& parsed, const FileFormat* format) {
  constexpr size_t kPerFile = 3000;
  constexpr size_t kPerColumn = 500;
  const size_t per_chunk = format == &ParquetFormat() ? 1000 : 200;
  const FileReader& reader = *parsed.reader;
  const size_t by_shape = kPerFile + (CountLeaves(reader.schema()) *
                                      (kPerColumn + (reader.sections().size() * per_chunk)));
  // The first read takes more than most footers have. Beyond it, they may hold long texts.
  constexpr size_t kFirstRead = 64 << 10;
  const size_t read = parsed.file->bytes_read();
  return std::max(by_shape, read > kFirstRead ? 2 * read : 0);
}

}  // namespace

const std::optional<ReadingOptions>& FileCache::OptionsOf(
    const std::shared_ptr<const FileLayout>& layout) {
  const std::scoped_lock lock(mutex_);
  const auto [options, is_new] = options_.try_emplace(layout);
  if (is_new) options->second = ReadingOptionsOf(*layout);
  return options->second;
}

std::shared_ptr<const ListedFile> FileCache::Listed(const FileStatus& file, const Split& split) {
  const auto make = [&] { return std::make_shared<ListedFile>(file, split.readable_bytes); };
  if (!IsRemotePath(file.path)) return make();
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<const ListedFile>& shared = remote_files_[file.path];
  std::shared_ptr<const ListedFile> listed = shared.lock();
  if (!listed) shared = listed = make();
  return listed;
}

FileCache::Entry FileCache::Load(const Split& split, std::shared_ptr<ListedFile::Lease>& lease) {
  const ReadingOptions* reading = nullptr;
  std::optional<FileStatus> identity;
  if (use_.cache) {
    if (const auto& options = OptionsOf(split.layout)) reading = &*options;
    if (reading != nullptr) identity = IdentityOf(split);
  }
  const std::string key = identity ? KeyOf(*identity, *reading) : "";
  if (const auto known =
          identity ? use_.cache->FindFile(key, identity->size, use_.query) : nullptr) {
    lease = known->file->TakeLease();
    return {split.layout, known, /*is_shared=*/true};
  }
  const auto parsed = std::make_shared<DataCache::File>();
  parsed->file = Listed(identity.value_or(split.file), split);
  lease = parsed->file->TakeLease();
  parsed->reader =
      split.layout->format->Open(parsed->file, identity ? reading->options : split.layout->options);
  parsed->memory = FooterMemory(*parsed, split.layout->format);
  return {split.layout, parsed,
          identity && use_.cache->KeepFile(key, identity->size, parsed, use_.query)};
}

FileCache::Opened FileCache::Open(const Split& split, Keep keep) {
  Entry entry;
  {
    const std::scoped_lock lock(mutex_);
    for (auto [at, end] = entries_.equal_range(split.file.path); at != end; ++at) {
      if (at->second.layout == split.layout) entry = at->second;
    }
  }
  std::shared_ptr<ListedFile::Lease> lease;
  if (entry.parsed) {
    lease = entry.parsed->file->TakeLease();
  } else {
    entry = Load(split, lease);
    const std::vector<Section>& sections = entry.parsed->reader->sections();
    const bool has_footer = !sections.empty() && sections[0].rows;
    const std::scoped_lock lock(mutex_);
    if (keep == Keep::kAlways || (keep == Keep::kFooter && has_footer && bytes_ < kMostBytesKept)) {
      bytes_ += entry.parsed->memory;
      entries_.emplace(split.file.path, entry);
    }
  }
  Opened opened{.reader = {std::make_shared<std::pair<decltype(lease), Entry>>(lease, entry),
                           entry.parsed->reader.get()}};
  if (entry.is_shared) opened.cached.emplace(use_, entry.parsed);
  return opened;
}

void FileCache::KeepFetched(const FetchedBytes& bytes, int64_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  if (fetched_.size + bytes.size > most_bytes || bytes.size == 0) return;
  fetched_.size += bytes.size;
  fetched_.pieces.insert(fetched_.pieces.end(), bytes.pieces.begin(), bytes.pieces.end());
}

}  // namespace skep
