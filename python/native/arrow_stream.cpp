#include "arrow_stream.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include "interchange/library.h"

namespace skep::python {
namespace {

constexpr const char* kSchemaName = "arrow_schema";
constexpr const char* kStreamName = "arrow_array_stream";

// Whoever takes the contents clears `release`.
template <typename Exported>
nb::capsule EmptyCapsule(const char* name) {
  return {new Exported{}, name, [](void* pointer) noexcept {
            const std::unique_ptr<Exported> exported(static_cast<Exported*>(pointer));
            if (exported->release != nullptr) exported->release(exported.get());
          }};
}

// The C interface carries only a message. Python raises this as soon as the reader has returned.
int RaiseLater(void* held) {
  const nb::object raised = nb::steal(static_cast<PyObject*>(held));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  return -1;
}

class Reader final : public arrow::RecordBatchReader {
 public:
  Reader(std::shared_ptr<arrow::Schema> schema, NextBatch next)
      : schema_(std::move(schema)), next_(std::move(next)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = next_();
      return arrow::Status::OK();
    } catch (const nb::python_error& raised) {
      const nb::gil_scoped_acquire gil;
      Py_AddPendingCall(RaiseLater, raised.value().inc_ref().ptr());
      return arrow::Status::Cancelled("The statement was interrupted by a signal");
    } catch (const std::exception& error) {
      return arrow::Status::Invalid(error.what());
    }
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  NextBatch next_;
};

}  // namespace

nb::capsule ExportSchema(const arrow::Schema& schema) {
  nb::capsule capsule = EmptyCapsule<ArrowSchema>(kSchemaName);
  Checked(arrow::ExportSchema(schema, static_cast<ArrowSchema*>(capsule.data())));
  return capsule;
}

nb::capsule ExportStream(std::shared_ptr<arrow::Schema> schema, NextBatch next) {
  nb::capsule capsule = EmptyCapsule<ArrowArrayStream>(kStreamName);
  Checked(
      arrow::ExportRecordBatchReader(std::make_shared<Reader>(std::move(schema), std::move(next)),
                                     static_cast<ArrowArrayStream*>(capsule.data())));
  return capsule;
}

std::shared_ptr<arrow::Schema> ImportSchema(const nb::capsule& capsule) {
  return Checked(arrow::ImportSchema(static_cast<ArrowSchema*>(capsule.data(kSchemaName))));
}

std::shared_ptr<arrow::RecordBatchReader> ImportStream(const nb::capsule& capsule) {
  return Checked(
      arrow::ImportRecordBatchReader(static_cast<ArrowArrayStream*>(capsule.data(kStreamName))));
}

std::shared_ptr<arrow::RecordBatch> ReadNext(arrow::RecordBatchReader& stream) {
  std::shared_ptr<arrow::RecordBatch> batch = Checked(stream.Next());
  if (batch) Checked(batch->Validate());
  return batch;
}

}  // namespace skep::python
