#include "interchange/batch_bytes.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "interchange/library.h"

namespace skep {
namespace {

// Arrow would otherwise start threads of its own.
template <typename Options>
Options OnThisThread() {
  Options options = Options::Defaults();
  options.use_threads = false;
  return options;
}

}  // namespace

std::string EncodeBatch(const arrow::RecordBatch& batch) {
  const auto options = OnThisThread<arrow::ipc::IpcWriteOptions>();
  int64_t size = 0;
  Checked(arrow::ipc::GetRecordBatchSize(batch, options, &size));
  std::string bytes(static_cast<size_t>(size), '\0');
  arrow::io::FixedSizeBufferWriter out(arrow::MutableBuffer::Wrap(bytes.data(), size));
  Checked(arrow::ipc::SerializeRecordBatch(batch, options, &out));
  return bytes;
}

std::shared_ptr<arrow::RecordBatch> DecodeBatch(std::string bytes,
                                                const std::shared_ptr<arrow::Schema>& schema) {
  arrow::io::BufferReader in(arrow::Buffer::FromString(std::move(bytes)));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  auto batch = Checked(arrow::ipc::ReadRecordBatch(
      schema, &no_dictionaries, OnThisThread<arrow::ipc::IpcReadOptions>(), &in));
  Checked(batch->Validate());
  return batch;
}

void BatchSpool::OpenFile(const std::shared_ptr<arrow::Schema>& schema) {
  std::string path = folder_ + "/skep-arrow-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw Error(ErrorCode::kStorage, "Cannot make a file for Arrow data in {}: {}", folder_,
                std::generic_category().message(errno));
  }
  unlink(path.c_str());
  file_ = Checked(arrow::io::FileOutputStream::Open(descriptor));
  writer_ = Checked(
      arrow::ipc::MakeStreamWriter(file_, schema, OnThisThread<arrow::ipc::IpcWriteOptions>()));
}

void BatchSpool::Add(std::shared_ptr<arrow::RecordBatch> batch) {
  if (!writer_) {
    room_ -= arrow::util::TotalBufferSize(*batch);
    if (room_ >= 0) return batches_.push_back(std::move(batch));
    OpenFile(batch->schema());
  }
  Checked(writer_->WriteRecordBatch(*batch));
}

ArrowBatches BatchSpool::Finish() {
  if (!writer_) return std::move(batches_);
  Checked(writer_->Close());
  const auto mapped = Checked(arrow::io::MemoryMappedFile::Open(
      fmt::format("/proc/self/fd/{}", file_->file_descriptor()), arrow::io::FileMode::READ));
  const auto reader = Checked(arrow::ipc::RecordBatchStreamReader::Open(
      mapped, OnThisThread<arrow::ipc::IpcReadOptions>()));
  while (auto batch = Checked(reader->Next())) batches_.push_back(std::move(batch));
  Checked(file_->Close());
  return std::move(batches_);
}

}  // namespace skep
