#include "fs/read_ahead.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <list>
#include <map>
#include <mutex>

#include "common/error.h"
#include "fs/file_steps.h"
#include "fs/io_threads.h"

namespace skep {
namespace {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;

// Fewer bytes than this cost less than another request.
constexpr int64_t kLargestGap = 32 * kKiB;
constexpr int64_t kSmallestRead = 64 * kKiB;
constexpr int64_t kLargestWholeFile = 256 * kKiB;
// Of one call of Fetch. The rest is read as it is needed.
constexpr int64_t kMostFetched = 256 * kMiB;
constexpr int64_t kLargestWindow = 16 * kMiB;
constexpr int64_t kMostInWindows = 64 * kMiB;

// Footers and page indexes grow with their file.
FileRange TailOf(int64_t size) {
  const int64_t tail =
      size <= kLargestWholeFile ? size : std::clamp(size / 512, kSmallestRead, 512 * kKiB);
  return {size - tail, tail};
}

// The ranges inside the file, in order, with those that lie close joined.
std::vector<FileRange> Coalesce(std::span<const FileRange> ranges, int64_t file_size) {
  std::vector<FileRange> inside;
  for (const FileRange& range : ranges) {
    if (range.offset < 0 || range.offset >= file_size || range.size <= 0) continue;
    inside.push_back({range.offset, std::min(range.size, file_size - range.offset)});
  }
  std::ranges::sort(inside, {}, &FileRange::offset);
  std::vector<FileRange> joined;
  for (const FileRange& range : inside) {
    if (joined.empty() || range.offset - joined.back().end() > kLargestGap) {
      joined.push_back(range);
    } else {
      joined.back().size = std::max(joined.back().end(), range.end()) - joined.back().offset;
    }
  }
  return joined;
}

// The bytes of one request. Whichever thread comes first reads them, so a reader never waits for
// its turn on the I/O threads.
class Piece {
 public:
  Piece(std::shared_ptr<const InputFile> file, FileRange range)
      : file_(std::move(file)), range_(range) {}

  FileRange range() const { return range_; }

  void LoadUnlessStarted() {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) Load();
  }

  // Fills its part of `out`, which stands for the file's bytes from `offset` on.
  void CopyTo(int64_t offset, std::span<char> out) {
    {
      const std::scoped_lock lock(mutex_);
      Load();
      // The next reader, which may be another query, tries again.
      if (const std::optional<Error> failure = std::exchange(failure_, {})) throw Error(*failure);
    }
    const int64_t begin = std::max(offset, range_.offset);
    const int64_t end = std::min(offset + std::ssize(out), range_.end());
    std::memcpy(out.data() + (begin - offset), bytes_.get() + (begin - range_.offset), end - begin);
  }

 private:
  void Load() {
    if (bytes_ || failure_) return;
    try {
      PooledBytes bytes = AllocatePooled(range_.size);
      file_->ReadAt(range_.offset, {bytes.get(), static_cast<size_t>(range_.size)});
      bytes_ = std::move(bytes);
    } catch (const Error& error) {
      failure_ = error;
    } catch (const std::exception& error) {
      failure_ = Error(ErrorCode::kStorage, "Cannot read {}: {}", file_->path(), error.what());
    }
  }

  std::shared_ptr<const InputFile> file_;
  FileRange range_;
  std::mutex mutex_;
  PooledBytes bytes_;
  std::optional<Error> failure_;
};

using Pieces = std::vector<std::shared_ptr<Piece>>;

class ReadAheadFile final : public InputFile {
 public:
  explicit ReadAheadFile(std::shared_ptr<const InputFile> file)
      : file_(std::move(file)), size_(file_->size()) {}

  const std::string& path() const override { return file_->path(); }
  int64_t size() const override { return size_; }
  bool IsRemote() const override { return true; }

  void Fetch(std::span<const FileRange> ranges, FetchedBytes& held) const override {
    const std::vector<FileRange> joined = Coalesce(ranges, size_);
    int64_t total = 0;
    for (const FileRange& range : joined) total += range.size;
    const double share = std::min(1.0, double{kMostFetched} / static_cast<double>(total + 1));
    Pieces pieces;
    const std::scoped_lock lock(mutex_);
    for (FileRange range : joined) {
      range.size = static_cast<int64_t>(static_cast<double>(range.size) * share);
      held.size += Cover(range, pieces);
    }
    held.pieces.insert(held.pieces.end(), pieces.begin(), pieces.end());
  }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    RequireInside(*this, offset, out.size());
    if (out.empty()) return;
    for (const auto& piece : PiecesFor({offset, std::ssize(out)})) piece->CopyTo(offset, out);
  }

 private:
  // Holds the bytes ahead of a run of consecutive reads.
  struct Window {
    FileRange range;
    int64_t bytes_read = 0;
    Pieces pieces;
  };

  Pieces PiecesFor(FileRange wanted) const {
    const std::scoped_lock lock(mutex_);
    const auto window = std::ranges::find_if(windows_, [&](const Window& open) {
      return open.range.offset <= wanted.offset && wanted.offset <= open.range.end();
    });
    Pieces pieces;
    if (window != windows_.end()) {
      windows_.splice(windows_.begin(), windows_, window);
      MoveFirstWindow(wanted);
    } else if (Find(wanted, pieces).empty()) {
      return pieces;
    } else if (const FileRange tail = TailOf(size_); wanted.offset >= tail.offset) {
      Cover(tail, tail_);
    } else {
      windows_.emplace_front();
      MoveFirstWindow(wanted);
    }
    Pieces all;
    Cover(wanted, all);
    return all;
  }

  void MoveFirstWindow(FileRange wanted) const {
    Window& window = windows_.front();
    const int64_t ahead = std::min(2 * window.bytes_read, kLargestWindow);
    window.bytes_read += wanted.size;
    if (window.range.end() >= std::min(wanted.end() + (ahead / 2), size_)) return;
    const int64_t size = std::max(wanted.size + ahead, kSmallestRead);
    window.range = {wanted.offset, std::min(size, size_ - wanted.offset)};
    Pieces pieces;
    Cover(window.range, pieces);
    window.pieces = std::move(pieces);

    int64_t total = 0;
    std::erase_if(windows_, [&](const Window& open) {
      total += open.range.size;
      return &open != &window && total > kMostInWindows;
    });
  }

  // Adds the pieces that overlap the range to `found`, and returns the parts that none has.
  std::vector<FileRange> Find(FileRange range, Pieces& found) const {
    std::vector<FileRange> gaps;
    int64_t next = range.offset;
    for (auto at = by_end_.upper_bound(next); at != by_end_.end() && next < range.end();) {
      std::shared_ptr<Piece> piece = at->second.lock();
      if (!piece) {
        at = by_end_.erase(at);
        continue;
      }
      const FileRange has = piece->range();
      if (has.offset >= range.end()) break;
      if (has.offset > next) gaps.push_back({next, has.offset - next});
      next = has.end();
      found.push_back(std::move(piece));
      ++at;
    }
    if (next < range.end()) gaps.push_back({next, range.end() - next});
    return gaps;
  }

  // Adds pieces for all of the range to `pieces`, and returns the size of those that are new.
  int64_t Cover(FileRange range, Pieces& pieces) const {
    int64_t added = 0;
    for (FileRange gap : Find(range, pieces)) {
      added += gap.size;
      for (int64_t left = (gap.size + kLargestFetch - 1) / kLargestFetch; left > 0; --left) {
        const FileRange part{gap.offset, (gap.size + left - 1) / left};
        const std::weak_ptr<Piece> piece =
            pieces.emplace_back(std::make_shared<Piece>(file_, part));
        by_end_[part.end()] = piece;
        RunOnIoThread([piece] {
          if (const auto wanted = piece.lock()) wanted->LoadUnlessStarted();
        });
        gap = {part.end(), gap.size - part.size};
      }
    }
    return added;
  }

  std::shared_ptr<const InputFile> file_;
  int64_t size_;
  mutable std::mutex mutex_;
  mutable std::map<int64_t, std::weak_ptr<Piece>> by_end_;  // those that live never overlap
  mutable Pieces tail_;
  mutable std::list<Window> windows_;  // the one that was used last comes first
};

}  // namespace

std::shared_ptr<const InputFile> WithReadAhead(std::shared_ptr<const InputFile> file) {
  return std::make_shared<ReadAheadFile>(std::move(file));
}

}  // namespace skep
