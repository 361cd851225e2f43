#pragma once

#include <functional>
#include <memory>

#include "bindings.h"
#include "interchange/arrow_types.h"

namespace arrow {
class RecordBatchReader;
}

// Arrow's C interfaces, in the capsules that Python's libraries exchange. The caller holds the GIL.
namespace skep::python {

// Gives null at the end. It is called on any thread, with or without the GIL.
using NextBatch = std::function<std::shared_ptr<arrow::RecordBatch>()>;

nb::capsule ExportSchema(const arrow::Schema& schema);
nb::capsule ExportStream(std::shared_ptr<arrow::Schema> schema, NextBatch next);

std::shared_ptr<arrow::Schema> ImportSchema(const nb::capsule& capsule);
std::shared_ptr<arrow::RecordBatchReader> ImportStream(const nb::capsule& capsule);
// Null at the end. The GIL is best released for this.
std::shared_ptr<arrow::RecordBatch> ReadNext(arrow::RecordBatchReader& stream);

}  // namespace skep::python
