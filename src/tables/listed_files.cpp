#include "tables/listed_files.h"

#include "common/process_settings.h"
#include "formats/format_numbers.h"
#include "tables/acid/deleted_rows.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/row_removal.h"
#include "tables/file_piece.h"
#include "tables/hive/buckets.h"
#include "types/wire.h"

namespace skep {

template <>
struct WireForm<const FileFormat*> {
  static void Put(WireWriter& out, const FileFormat* format) { out.Put(NumberOfFormat(*format)); }
  static const FileFormat* Get(WireReader& in) {
    return &FormatNumbered(in.Get<std::optional<size_t>>().value_or(SIZE_MAX));
  }
};

// Its properties include the session's settings, and no format needs a password.
template <>
struct WireForm<FormatOptions> {
  static void Put(WireWriter& out, FormatOptions options) {
    std::erase_if(options.properties,
                  [](const auto& entry) { return IsSecretSetting(entry.first); });
    out.Put(options.declared, options.properties, options.zone);
  }
  static FormatOptions Get(WireReader& in) {
    return {in.Get<Schema>(), in.Get<Properties>(), in.Get<TimeZone>()};
  }
};

template <>
struct WireForm<acid::BucketFiles> {
  static void Put(WireWriter& out, const acid::BucketFiles& bucket) {
    out.Put(bucket.files(), bucket.writer());
  }
  static std::shared_ptr<const acid::BucketFiles> GetShared(WireReader& in) {
    auto files = in.Get<std::vector<acid::BucketFile>>();
    return std::make_shared<acid::BucketFiles>(std::move(files),
                                               in.Get<std::optional<acid::WriterKey>>());
  }
};

template <>
struct WireForm<acid::DeleteEvents> {
  static void Put(WireWriter& out, const acid::DeleteEvents& events) {
    out.Put(events.files(), events.writes());
  }
  static std::shared_ptr<const acid::DeleteEvents> GetShared(WireReader& in) {
    auto files = in.Get<std::vector<acid::BucketFile>>();
    return std::make_shared<acid::DeleteEvents>(std::move(files),
                                                in.Get<std::shared_ptr<const ValidIds>>());
  }
};

namespace {

// A Split, with descriptions in place of its objects.
struct SentSplit {
  FileStatus file;
  std::optional<int64_t> readable_bytes;
  std::shared_ptr<const FileLayout> layout;
  std::optional<std::string> partition_values;  // unless they are those of the one before
  std::optional<std::pair<double, double>> piece;
  std::optional<acid::RowFilter> acid_deletes;
  std::optional<delta::PlacedVector> delta_deletes;
  std::optional<int64_t> rows;
  std::optional<double> estimated_rows;
  std::shared_ptr<const Bucketing> bucketing;
  int32_t bucket = 0;
  std::optional<acid::RowFilter> acid_ids;
  std::optional<int64_t> delta_ids;
};

// Nothing if it has an object with no description.
std::optional<SentSplit> Describe(const Split& split) {
  SentSplit sent{.file = split.file,
                 .readable_bytes = split.readable_bytes,
                 .layout = split.layout,
                 .rows = split.rows,
                 .estimated_rows = split.estimated_rows,
                 .bucketing = split.bucketing,
                 .bucket = split.bucket};
  const DeletedRows* deleted = split.deleted.get();
  if (const auto* piece = dynamic_cast<const FilePiece*>(deleted)) {
    sent.piece = {piece->from(), piece->to()};
    deleted = piece->deleted().get();
  }
  if (deleted != nullptr) {
    sent.acid_deletes = acid::FilterOf(*deleted);
    sent.delta_deletes = delta::VectorOf(*deleted);
    if (!sent.acid_deletes && !sent.delta_deletes) return std::nullopt;
  }
  if (split.row_ids) {
    sent.acid_ids = acid::FilterOf(*split.row_ids);
    sent.delta_ids = delta::FileNumberOf(*split.row_ids);
    if (!sent.acid_ids && !sent.delta_ids) return std::nullopt;
  }
  return NumberOfFormat(*split.layout->format) ? std::optional(std::move(sent)) : std::nullopt;
}

Split Rebuild(SentSplit sent, std::shared_ptr<const Row> partition_values) {
  Split split{.file = std::move(sent.file),
              .readable_bytes = sent.readable_bytes,
              .layout = std::move(sent.layout),
              .partition_values = std::move(partition_values),
              .rows = sent.rows,
              .estimated_rows = sent.estimated_rows,
              .bucketing = std::move(sent.bucketing),
              .bucket = sent.bucket};
  if (sent.acid_deletes) split.deleted = acid::MakeDeletedRows(*sent.acid_deletes);
  if (const auto& placed = sent.delta_deletes) {
    split.deleted = delta::RowsDeletedBy(placed->root, placed->vector);
  }
  if (sent.piece) {
    split.deleted =
        std::make_shared<FilePiece>(sent.piece->first, sent.piece->second, split.deleted);
  }
  if (sent.acid_ids) split.row_ids = acid::MakeRowIds(sent.acid_ids->bucket, sent.acid_ids->file);
  if (sent.delta_ids) split.row_ids = delta::RowIdsOfFile(*sent.delta_ids);
  return split;
}

Schema PartitionColumns(const ListedFiles& files) {
  Schema columns;
  for (const size_t column : files.partition_columns) columns.push_back(files.schema[column]);
  return columns;
}

class ListedSnapshot final : public Snapshot {
 public:
  explicit ListedSnapshot(ListedFiles files) : files_(std::move(files)) {}

  const Schema& schema() const override { return files_.schema; }
  const std::vector<size_t>& partition_columns() const override { return files_.partition_columns; }
  std::vector<Split> Splits(const ScanFilter& /*filter*/) const override { return files_.splits; }
  bool HasRowIds() const override { return files_.has_row_ids; }

 private:
  ListedFiles files_;
};

}  // namespace

std::shared_ptr<const Snapshot> SnapshotOf(ListedFiles files) {
  return std::make_shared<ListedSnapshot>(std::move(files));
}

bool CanTravel(const ListedFiles& files) {
  return std::ranges::all_of(files.splits,
                             [](const Split& split) { return Describe(split).has_value(); });
}

std::string EncodeFiles(const ListedFiles& files) {
  const Schema partition_columns = PartitionColumns(files);
  WireWriter out;
  out.Put(files.schema, files.partition_columns, files.has_row_ids, files.splits.size());
  const Row* last_values = nullptr;
  for (const Split& split : files.splits) {
    SentSplit sent = Describe(split).value();  // NOLINT(bugprone-unchecked-optional-access)
    if (split.partition_values && split.partition_values.get() != last_values) {
      last_values = split.partition_values.get();
      sent.partition_values = RowToWire(*last_values, partition_columns);
    }
    out.Put(sent);
  }
  return out.Take();
}

ListedFiles DecodeFiles(std::string_view bytes) {
  WireReader in(bytes);
  ListedFiles files;
  in.Fill(files.schema, files.partition_columns, files.has_row_ids);
  const Schema partition_columns = PartitionColumns(files);
  auto values = std::make_shared<const Row>();
  for (auto count = in.Get<size_t>(); count > 0; --count) {
    auto sent = in.Get<SentSplit>();
    if (sent.partition_values) {
      values = std::make_shared<const Row>(RowFromWire(*sent.partition_values, partition_columns));
    }
    files.splits.push_back(Rebuild(std::move(sent), values));
  }
  return files;
}

}  // namespace skep
