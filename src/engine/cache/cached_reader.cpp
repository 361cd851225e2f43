#include "engine/cache/cached_reader.h"

#include "common/error.h"
#include "engine/cache/column_packer.h"

namespace skep {
namespace {

struct Column {
  const ColumnRequest* request = nullptr;
  DataCache::Slot* slot = nullptr;  // null if it cannot be kept
  std::unique_ptr<PinnedColumn> kept;
  size_t in_file = 0;  // among the requests to the file
  int64_t rows_read = 0;
};

// Decodes whole columns of a section into the cache. Whatever goes wrong, the query goes on without
// them: it may not need the rows that fail.
class Packing {
 public:
  Packing(DataCache& cache, const FileReader& file, size_t section)
      : cache_(cache),
        file_(file),
        section_(section),
        rows_(file.sections()[section].rows.value_or(0)),
        budget_(cache.most_packing_bytes()) {}
  Packing(const Packing&) = delete;
  Packing& operator=(const Packing&) = delete;

  ~Packing() {
    for (Job& job : jobs_) cache_.Settle(*job.column->slot, std::move(job.packed), job.bytes);
  }

  void Offer(Column& column) {
    const size_t least = ColumnPacker::LeastBytes(column.request->type, rows_);
    if (cache_.Claim(*column.slot, rows_, least, budget_)) jobs_.push_back({&column, least});
  }

  void Run() {
    try {
      if (jobs_.empty() || !Decode()) return;
      for (Job& job : jobs_) {
        if (!job.packer) continue;
        job.packed = std::exchange(job.packer, nullptr)->Finish(cache_.buffers());
        job.column->kept = PinnedColumn::Of(job.packed, cache_.buffers());
      }
    } catch (const Error&) {                         // NOLINT(bugprone-empty-catch)
    } catch (const duckdb::OutOfMemoryException&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  struct Job {
    Column* column = nullptr;
    size_t bytes = 0;
    std::unique_ptr<ColumnPacker> packer;  // null once it is given up
    std::shared_ptr<const PackedColumn> packed;
  };

  // Returns whether it has met every row.
  bool Decode() {
    std::vector<ColumnRequest> requests;
    duckdb::vector<duckdb::LogicalType> types;
    size_t total = 0;
    for (Job& job : jobs_) {
      const ColumnRequest& request = *job.column->request;
      requests.push_back({request.column, request.type});
      types.push_back(PhysicalType(request.type));
      job.packer = ColumnPacker::For(request.type, rows_);
      total += job.bytes;
    }
    DataChunk chunk;
    chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types);
    const std::unique_ptr<BatchReader> reader = file_.Read(section_, std::move(requests));
    int64_t left = rows_;
    for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
      left -= static_cast<int64_t>(batch.rows);
      if (left < 0 || total == 0) return false;
      chunk.Reset();
      for (size_t i = 0; i < jobs_.size(); ++i) {
        Job& job = jobs_[i];
        if (!job.packer) continue;
        reader->Read(i, {.count = batch.rows}, chunk.data[i]);
        job.packer->Add(chunk.data[i], batch.rows);
        const size_t before = std::exchange(job.bytes, job.packer->bytes());
        total += job.bytes - before;
        if (total <= cache_.most_packing_bytes() && job.bytes <= UINT32_MAX) continue;
        total -= job.bytes;
        job.packer.reset();
      }
    }
    return left == 0;
  }

  DataCache& cache_;
  const FileReader& file_;
  size_t section_;
  int64_t rows_;
  size_t budget_;
  std::vector<Job> jobs_;
};

// While any column comes from the file, the file's indexes choose the batches.
class MixedReader final : public BatchReader {
 public:
  MixedReader(DataCache& cache, const FileReader& file, size_t section, std::vector<Column> columns)
      : cache_(cache), section_(file.sections()[section]), columns_(std::move(columns)) {
    std::vector<ColumnRequest> requests;
    bool needs_file = false;
    for (Column& column : columns_) {
      needs_file = needs_file || !column.kept;
      if (column.kept && column.request->predicate.AllowsAll()) continue;
      column.in_file = requests.size();
      requests.push_back(*column.request);
    }
    if (needs_file) file_ = file.Read(section, std::move(requests));
  }
  MixedReader(const MixedReader&) = delete;
  MixedReader& operator=(const MixedReader&) = delete;

  ~MixedReader() override {
    for (const Column& column : columns_) {
      if (column.slot != nullptr && !column.kept) cache_.CountRead(*column.slot, column.rows_read);
    }
  }

  Batch Next() override { return batch_ = file_ ? file_->Next() : NextZone(); }

  void Read(size_t request, Selection rows, Vector& out) override {
    Column& column = columns_[request];
    if (column.kept) return column.kept->Read(batch_.first_row - section_.first_row, rows, out);
    column.rows_read += static_cast<int64_t>(batch_.rows);
    file_->Read(column.in_file, rows, out);
  }

  bool ReadsColumnsApart() const override { return !file_ || file_->ReadsColumnsApart(); }

 private:
  Batch NextZone() {
    const auto rows = static_cast<size_t>(section_.rows.value_or(0));
    const auto may_match = [&](const Column& column) {
      const Predicate& predicate = column.request->predicate;
      return predicate.AllowsAll() || column.kept->MayMatch(zone_, predicate);
    };
    while (zone_ * kBatchRows < rows && !std::ranges::all_of(columns_, may_match)) ++zone_;
    const size_t first = std::min<size_t>(zone_++ * kBatchRows, rows);
    return {section_.first_row + static_cast<int64_t>(first),
            std::min<size_t>(kBatchRows, rows - first)};
  }

  DataCache& cache_;
  Section section_;
  std::vector<Column> columns_;
  std::unique_ptr<BatchReader> file_;
  Batch batch_;
  size_t zone_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> CachedReader::Read(size_t section,
                                                std::span<const ColumnRequest> requests,
                                                std::atomic<int64_t>& hits) const {
  DataCache& cache = *use_.cache;
  std::vector<Column> columns(requests.size());
  {
    Packing packing(cache, *file_->reader, section);
    for (size_t i = 0; i < requests.size(); ++i) {
      Column& column = columns[i];
      column.request = &requests[i];
      if (!ColumnPacker::Takes(requests[i].type)) continue;
      column.slot = &cache.SlotOf(*file_, section, requests[i].column, use_.query);
      std::shared_ptr<const PackedColumn> packed = cache.Find(*column.slot);
      if (!packed) {
        packing.Offer(column);
        continue;
      }
      column.kept = PinnedColumn::Of(std::move(packed), cache.buffers());
      if (column.kept) ++hits;
      if (!column.kept) cache.Forget(*column.slot);
    }
    packing.Run();
  }
  return std::make_unique<MixedReader>(cache, *file_->reader, section, std::move(columns));
}

void CachedReader::Prefetch(size_t section, std::span<const ColumnRequest> requests,
                            FetchedBytes& held) const {
  std::vector<ColumnRequest> missing;
  for (const ColumnRequest& request : requests) {
    DataCache::Slot& slot = use_.cache->SlotOf(*file_, section, request.column, use_.query);
    if (!use_.cache->Find(slot)) missing.push_back(request);
  }
  if (missing.empty()) return;
  // The predicates of the others still say which parts are needed.
  const auto prunes = [](const ColumnRequest& request) { return !request.predicate.AllowsAll(); };
  const bool others_prune =
      std::ranges::count_if(requests, prunes) > std::ranges::count_if(missing, prunes);
  file_->reader->Prefetch(section, others_prune ? requests : missing, held);
}

}  // namespace skep
