#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/settings.h"
#include "types/type.h"

namespace arrow {
class DataType;
class RecordBatch;
class Schema;
}  // namespace arrow

// Which Arrow type stands for which of Hive's. docs/python.md has the table.
namespace skep {

using ArrowBatches = std::vector<std::shared_ptr<arrow::RecordBatch>>;

struct ArrowOptions {
  // From skep.arrow.time.unit, skep.arrow.allow.truncation and skep.arrow.text.as.binary.
  static ArrowOptions Of(const Settings& settings);

  // The vectors' own storage, which holds every value, for data that only Skep will read. The
  // other options then have no effect.
  bool exact = false;
  // Of timestamps and day-time intervals. 64 bits hold either nanoseconds or the years 1 to 9999.
  int64_t nanos_per_unit = 1000;
  bool allow_truncation = false;
  bool text_as_binary = false;
};

std::shared_ptr<arrow::Schema> ToArrowSchema(const Schema& schema, const ArrowOptions& options);

// Types that hold all values of Arrow's. Refuses by name a type that has none.
Schema FromArrowSchema(const arrow::Schema& schema);

// Of a timestamp or a duration.
int64_t NanosPerUnit(const arrow::DataType& type);

}  // namespace skep
