#pragma once

#include <algorithm>
#include <memory>

#include "tables/snapshot.h"

namespace skep {

// Stands in Split::deleted for a file that several tasks divide. A scan then reads only the
// sections whose middles lie in this piece of the file's bytes.
class FilePiece final : public DeletedRows {
 public:
  // The ends are fractions of the file. `deleted` may be null.
  FilePiece(double from, double to, std::shared_ptr<const DeletedRows> deleted)
      : from_(from), to_(to), deleted_(std::move(deleted)) {}

  double from() const { return from_; }
  double to() const { return to_; }
  const std::shared_ptr<const DeletedRows>& deleted() const { return deleted_; }

  // The first section of the piece, and the one after its last.
  std::pair<size_t, size_t> Among(std::span<const Section> sections) const {
    const auto weight = [](const Section& section) {
      return static_cast<double>(std::max<int64_t>(section.bytes, 1));
    };
    double total = 0;
    for (const Section& section : sections) total += weight(section);
    std::pair<size_t, size_t> range;
    for (double start = 0; const Section& section : sections) {
      const double middle = (start + (weight(section) / 2)) / total;
      if (middle < from_) ++range.first;
      if (middle < to_) ++range.second;
      start += weight(section);
    }
    return range;
  }

  std::shared_ptr<const roaring::Roaring64Map> InSection(const FileReader& file,
                                                         size_t section) const override {
    return deleted_ ? deleted_->InSection(file, section) : nullptr;
  }

 private:
  double from_;
  double to_;
  std::shared_ptr<const DeletedRows> deleted_;
};

}  // namespace skep
