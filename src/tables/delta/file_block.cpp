#include "tables/delta/file_block.h"

#include <algorithm>
#include <cstring>

#include "tables/delta/file_selector.h"

namespace skep::delta {
namespace {

constexpr size_t kMostKeptColumns = 8;

template <typename T>
void Put(T value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
T Take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

void PutText(std::string_view text, std::string& bytes) {
  Put(static_cast<uint32_t>(text.size()), bytes);
  bytes += text;
}

std::string_view TakeText(std::string_view& bytes) {
  const auto size = Take<uint32_t>(bytes);
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

std::vector<uint32_t> RowsOf(std::span<const FileBlock::Selected> files) {
  std::vector<uint32_t> rows(files.size());
  std::ranges::transform(files, rows.begin(), &FileBlock::Selected::row);
  return rows;
}

}  // namespace

void PartitionKeys::Add(std::string_view physical_name, std::string_view text) {
  PutText(physical_name, bytes_);
  PutText(text, bytes_);
}

std::string_view PartitionKeys::operator[](size_t file) const {
  const size_t start = file == 0 ? 0 : ends_[file - 1];
  return {bytes_.data() + start, ends_[file] - start};
}

void PartitionKeys::ForEachValue(
    std::string_view key, const std::function<void(std::string_view, std::string_view)>& visit) {
  while (!key.empty()) {
    const std::string_view name = TakeText(key);
    visit(name, TakeText(key));
  }
}

// What is known of one column in each of some files, packed one after another, and in all of them.
class FileBlock::Bounds {
 public:
  Bounds(Field column, size_t files) : column_(std::move(column)) {
    bytes_.reserve(files * (1 + 2 * sizeof(int64_t)));
  }

  const Field& column() const { return column_; }
  const ColumnStatistics& overall() const { return overall_; }

  void Add(const ColumnStatistics& known) {
    bytes_ += static_cast<char>((known.min ? kHasMin : 0) | (known.max ? kHasMax : 0) |
                                (known.may_have_value ? kMayHaveValue : 0));
    if (known.min) PutBound(*known.min);
    if (known.max) PutBound(*known.max);
    overall_.Merge(known);
  }

  // Clears the flag of each file that has no row which passes.
  void Test(const SkippingColumn& filter, std::vector<bool>& wanted) const {
    if (!MayMatch(overall_, filter)) {
      wanted.assign(wanted.size(), false);
      return;
    }
    std::string_view rest = bytes_;
    for (size_t file = 0; file < wanted.size(); ++file) {
      const auto flags = Take<uint8_t>(rest);
      ColumnStatistics known{.may_have_value = (flags & kMayHaveValue) != 0};
      if ((flags & kHasMin) != 0) known.min = TakeBound(rest);
      if ((flags & kHasMax) != 0) known.max = TakeBound(rest);
      if (wanted[file] && !MayMatch(known, filter)) wanted[file] = false;
    }
  }

 private:
  static constexpr int kHasMin = 1;
  static constexpr int kHasMax = 2;
  static constexpr int kMayHaveValue = 4;

  void PutBound(const Value& bound) {
    const Type& type = column_.type;
    if (type.IsInteger() || type.Is(TypeKind::kDate)) return Put(bound.integer(), bytes_);
    if (type.IsFloating()) return Put(bound.real(), bytes_);
    if (type.IsText()) return PutText(bound.bytes(), bytes_);
    if (type.Is(TypeKind::kBoolean)) return Put(bound.boolean(), bytes_);
    Put(bound.wide(), bytes_);
  }

  Value TakeBound(std::string_view& bytes) const {
    const Type& type = column_.type;
    if (type.IsInteger() || type.Is(TypeKind::kDate)) return Value::Integer(Take<int64_t>(bytes));
    if (type.IsFloating()) return Value::Real(Take<double>(bytes));
    if (type.IsText()) return Value::Bytes(std::string(TakeText(bytes)));
    if (type.Is(TypeKind::kBoolean)) return Value::Boolean(Take<bool>(bytes));
    return Value::Wide(Take<Int128>(bytes));
  }

  Field column_;
  std::string bytes_;
  ColumnStatistics overall_{.may_have_null = false, .may_have_value = false};
};

FileBlock::FileBlock() = default;
FileBlock::~FileBlock() = default;

const FileBlock::Bounds* FileBlock::FindBounds(const Field& column) const {
  const auto found = std::ranges::find_if(bounds_, [&](const Bounds& bounds) {
    return bounds.column().name == column.name && bounds.column().type == column.type;
  });
  return found == bounds_.end() ? nullptr : &*found;
}

std::vector<FileBlock::Selected> FileBlock::Select(const FileSelector& selector,
                                                   PartitionCache& partitions,
                                                   BlockSource& source) {
  const std::scoped_lock lock(mutex_);
  const std::span<const SkippingColumn> columns = selector.skipping();
  bool are_kept = true;
  for (const SkippingColumn& column : columns) {
    const Bounds* bounds = FindBounds(column.stored);
    are_kept = are_kept && bounds != nullptr;
    if (bounds != nullptr && !MayMatch(bounds->overall(), column)) return {};
  }
  const bool is_repeat = rows_.has_value();
  if (!is_repeat) rows_ = source.ReadRows();
  const auto all_files = [&] {
    Files files(rows_->size());
    for (uint32_t i = 0; i < files.size(); ++i) files[i] = {.row = (*rows_)[i], .ordinal = i};
    return files;
  };
  Files files = all_files();
  // Partition values cost less to decode than statistics.
  if (!files.empty() && (columns.empty() || selector.RestrictsPartitions())) {
    SelectByPartition(files, partitions, source);
    if (files.empty()) return files;
    if (!is_repeat || (!records_.empty() && are_kept)) {
      SelectByStatistics(files, columns, source);
      return files;
    }
    // A block that is needed twice is likely to be needed again, so all its statistics are kept.
    files = all_files();
  }
  if (!files.empty()) SelectByStatistics(files, columns, source);
  if (!files.empty()) SelectByPartition(files, partitions, source);
  return files;
}

void FileBlock::SelectByPartition(Files& files, PartitionCache& partitions, BlockSource& source) {
  PartitionKeys some;
  if (!partitions_) {
    source.ReadPartitions(RowsOf(files), some);
    if (files.size() == rows_->size()) partitions_ = std::exchange(some, {});
  }
  size_t kept = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].partition =
        &partitions.Select(partitions_ ? (*partitions_)[files[i].ordinal] : some[i]);
    if (*files[i].partition) files[kept++] = files[i];
  }
  files.resize(kept);
}

void FileBlock::SelectByStatistics(Files& files, std::span<const SkippingColumn> columns,
                                   BlockSource& source) {
  const auto is_kept = [&](const SkippingColumn& column) {
    return FindBounds(column.stored) != nullptr;
  };
  const bool from_kept = !records_.empty() && std::ranges::all_of(columns, is_kept);
  std::vector<Bounds> bounds;
  std::vector<int64_t> records;
  if (!from_kept) {
    for (const SkippingColumn& column : columns) bounds.emplace_back(column.stored, files.size());
    records.reserve(files.size());
    source.ReadStatistics(RowsOf(files), [&](const LoggedStatistics& logged) {
      records.push_back(logged.records.value_or(-1));
      for (size_t i = 0; i < bounds.size(); ++i)
        bounds[i].Add(Trusted(logged, i, columns[i].stored.type));
    });
  }
  std::vector<bool> wanted(from_kept ? rows_->size() : files.size(), true);
  for (size_t i = 0; i < columns.size(); ++i) {
    (from_kept ? *FindBounds(columns[i].stored) : bounds[i]).Test(columns[i], wanted);
  }
  size_t kept = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    const size_t place = from_kept ? files[i].ordinal : i;
    if (!wanted[place]) continue;
    if (const int64_t count = (from_kept ? records_ : records)[place]; count >= 0)
      files[i].records = count;
    files[kept++] = files[i];
  }
  files.resize(kept);
  if (records.size() != rows_->size()) return;
  records_ = std::move(records);
  for (Bounds& column : bounds) {
    if (FindBounds(column.column()) != nullptr) continue;
    if (bounds_.size() == kMostKeptColumns) bounds_.erase(bounds_.begin());
    bounds_.push_back(std::move(column));
  }
}

}  // namespace skep::delta
