#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

#include "common/error.h"

// libarrow's failures as Errors.
namespace skep {

inline void Checked(const arrow::Status& status) {
  if (status.ok()) return;
  ErrorCode code = ErrorCode::kInvalidValue;
  if (status.IsOutOfMemory() || status.IsCapacityError()) code = ErrorCode::kLimitExceeded;
  if (status.IsIOError()) code = ErrorCode::kStorage;
  if (status.IsNotImplemented()) code = ErrorCode::kUnsupported;
  throw Error(code, "{}", status.message()).In("Arrow data");
}

template <typename T>
T Checked(arrow::Result<T> result) {
  Checked(result.status());
  return std::move(result).MoveValueUnsafe();
}

}  // namespace skep
