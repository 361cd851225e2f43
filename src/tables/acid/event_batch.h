#pragma once

#include "tables/acid/events.h"

namespace skep::acid {

// The columns of consecutive events, valid during a visit only. Row ids are not negative.
struct EventBatch {
  int64_t first_position = 0;  // in the file
  size_t count = 0;
  const int32_t* operations = nullptr;
  const int64_t* writes = nullptr;
  const int32_t* buckets = nullptr;
  const int64_t* row_ids = nullptr;
  const int64_t* currents = nullptr;

  WriterKey WriterAt(size_t event) const { return {writes[event], buckets[event]}; }
  bool DifferOnlyInRowId(size_t one, size_t other) const {
    return writes[one] == writes[other] && buckets[one] == buckets[other] &&
           currents[one] == currents[other] && operations[one] == operations[other];
  }
};

// `file` is an ACID file.
void ForEachEventBatch(const orc_format::OrcFile& file, size_t section,
                       const std::function<void(const EventBatch&)>& visit);

}  // namespace skep::acid
