#include "cluster/blocks.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <random>

#include "common/error.h"
#include "common/resources.h"
#include "interchange/batch_builder.h"
#include "types/wire.h"
#include "vector/hash_kernel.h"

namespace skep::cluster {
namespace {

constexpr ArrowOptions kExact{.exact = true};
constexpr int64_t kBufferedBytes = int64_t{64} << 20;
constexpr int64_t kLeastBlockBytes = int64_t{64} << 10;
constexpr int64_t kMostBlockBytes = int64_t{1} << 20;
constexpr int64_t kMostBytesInMemory = int64_t{256} << 20;

// It follows the content, and its length follows it, in one byte.
struct Label {
  size_t stage = 0;
  size_t task = 0;
  uint64_t attempt = 0;
  size_t number = 0;
  bool is_ending = false;
};

uint64_t RandomNumber() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

}  // namespace

class Outbox::Writer final : public ChunkWriter {
 public:
  Writer(Outbox& outbox, const Schema& columns, const Partitioning& partitioning)
      : outbox_(outbox),
        partitioning_(partitioning),
        block_bytes_(std::clamp(kBufferedBytes / static_cast<int64_t>(partitioning.partitions),
                                kLeastBlockBytes, kMostBlockBytes)),
        rows_(partitioning.partitions) {
    for (size_t i = 0; i < partitioning.partitions; ++i) builders_.emplace_back(columns, kExact);
    if (!partitioning.buckets) return;
    std::vector<Type> types;
    for (const size_t key : partitioning.keys) types.push_back(columns[key].type);
    hash_kernel_ = HashKernel(types, partitioning.buckets->version);
    hash_ = hash_kernel_->Instantiate();
  }

  void Write(DataChunk& chunk) override {
    if (partitioning_.keys.empty() || builders_.size() == 1) {
      const size_t partition = outbox_.task_ % builders_.size();
      builders_[partition].Append(chunk);
      return Flush(partition, block_bytes_);
    }
    DataChunk keys;
    for (const size_t key : partitioning_.keys) keys.data.push_back(Vector::Ref(chunk.data[key]));
    keys.SetCardinalityUnsafe(chunk.size());
    partitioning_.buckets ? RouteByBucket(keys, partitioning_.buckets->count) : RouteByHash(keys);
    for (size_t partition = 0; partition < rows_.size(); ++partition) {
      if (rows_[partition].empty()) continue;
      builders_[partition].Append(chunk, rows_[partition]);
      rows_[partition].clear();
      Flush(partition, block_bytes_);
    }
  }

  void Close() override {
    for (size_t partition = 0; partition < builders_.size(); ++partition) Flush(partition, 0);
  }

 private:
  // DuckDB's hash is equal for all that its joins and groups take as equal: NULLs, NaNs, and zeros
  // of both signs. It is mixed again, as the receiver's tables use its high and low bits.
  void RouteByHash(DataChunk& keys) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    Vector hashes(duckdb::LogicalType::HASH);
    keys.Hash(hashes);
    duckdb::UnifiedVectorFormat format;
    hashes.ToUnifiedFormat(format);
    const auto* values = duckdb::UnifiedVectorFormat::GetData<uint64_t>(format);
    for (uint32_t row = 0, count = keys.size(); row < count; ++row) {
      const uint64_t mixed = values[format.sel->get_index(row)] * kGoldenRatio >> 32;
      rows_[mixed * rows_.size() >> 32].push_back(row);
    }
  }

  void RouteByBucket(DataChunk& keys, int32_t buckets) {
    Vector hashes(duckdb::LogicalType::INTEGER);
    duckdb::FlatVector::SetSize(hashes, keys.size());
    hash_(keys, hashes);
    const auto* values = duckdb::FlatVector::GetData<int32_t>(hashes);
    for (uint32_t row = 0; row < keys.size(); ++row) {
      rows_[static_cast<size_t>(BucketOf(values[row], buckets)) % rows_.size()].push_back(row);
    }
  }

  void Flush(size_t partition, int64_t least_bytes) {
    BatchBuilder& builder = builders_[partition];
    if (builder.rows() > 0 && builder.bytes() >= least_bytes)
      outbox_.Send(partition, *builder.Finish());
  }

  Outbox& outbox_;
  Partitioning partitioning_;
  int64_t block_bytes_;
  std::vector<BatchBuilder> builders_;
  std::vector<std::vector<uint32_t>> rows_;  // of the current chunk, by partition
  KernelPtr hash_kernel_;
  Kernel::Body hash_;
};

Outbox::Outbox(size_t stage, size_t task, BlockSink sink)
    : stage_(stage), task_(task), attempt_(RandomNumber()), sink_(std::move(sink)) {}

std::unique_ptr<ChunkWriter> Outbox::NewWriter(const Schema& columns,
                                               const Partitioning& partitioning) {
  return std::make_unique<Writer>(*this, columns, partitioning);
}

void Outbox::Send(size_t partition, const arrow::RecordBatch& batch) {
  Send(partition, EncodeBatch(batch), /*is_ending=*/false);
}

void Outbox::Send(size_t partition, const Ending& ending) {
  Send(partition, ToWire(ending), /*is_ending=*/true);
}

void Outbox::Send(size_t partition, std::string content, bool is_ending) {
  const std::scoped_lock lock(mutex_);
  const std::string label = ToWire(Label{stage_, task_, attempt_, sent_++, is_ending});
  content += label + static_cast<char>(label.size());
  sink_(partition, std::move(content));
}

Inbox::Inbox(const Settings& settings)
    : spill_folder_(SpillDirectory(settings)),
      bytes_in_memory_(
          std::min(kMostBytesInMemory, MemoryLimit(settings).value_or(INT64_MAX) / 8)) {}

void Inbox::Expect(size_t stage, const Schema& columns, size_t endings) {
  inputs_.emplace(
      stage, Input{ToArrowSchema(columns, kExact), {spill_folder_, bytes_in_memory_}, endings});
}

void Inbox::Add(std::string block) {
  const size_t content_size = block.size() - 1 - static_cast<uint8_t>(block.at(block.size() - 1));
  const auto label = FromWire<Label>(std::string_view(block).substr(content_size));
  block.resize(content_size);
  const std::pair sender(label.stage, label.task);
  origins_.are_mixed |= attempts_.try_emplace(sender, label.attempt).first->second != label.attempt;
  if (!label.is_ending) {
    Input& input = inputs_.at(label.stage);
    input.places.emplace_back(label.task, label.number);
    return input.spool.Add(DecodeBatch(std::move(block), input.schema));
  }
  const Ending& ending = endings_[sender] = FromWire<Ending>(block);
  if (!ending.is_repeatable) origins_.attempts[label.stage] += label.attempt;
  origins_.are_mixed |= ending.origins.are_mixed;
  for (const auto& [stage, sum] : ending.origins.attempts) {
    origins_.are_mixed |= origins_.attempts.try_emplace(stage, sum).first->second != sum;
  }
  if (!warning_) warning_ = ending.warning;
}

void Inbox::RequireEndings(size_t stage) const {
  const Input& input = inputs_.at(stage);
  const auto heard =
      std::distance(endings_.lower_bound({stage, 0}), endings_.lower_bound({stage + 1, 0}));
  if (std::cmp_not_equal(heard, input.endings_due)) {
    throw Error(ErrorCode::kInternal, "Only {} of the {} tasks of stage {} were heard from", heard,
                input.endings_due, stage + 1);
  }
}

ArrowBatches Inbox::Take(size_t stage) {
  RequireEndings(stage);
  Input& input = inputs_.at(stage);
  ArrowBatches arrived = input.spool.Finish();
  std::vector<size_t> order(arrived.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return input.places[i]; });
  ArrowBatches batches;
  for (const size_t i : order) batches.push_back(std::move(arrived[i]));
  return batches;
}

}  // namespace skep::cluster
