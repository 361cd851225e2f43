#include "engine/query_state.h"

#include <duckdb/main/client_context.hpp>

namespace skep {
namespace {

constexpr std::string_view kTicket = "skep-error-";

}  // namespace

QueryState& QueryState::Of(duckdb::ClientContext& context) {
  return *context.registered_state->GetOrCreate<QueryState>("skep");
}

size_t QueryState::AddReport(std::shared_ptr<const ScanReport> report) {
  const std::scoped_lock lock(mutex_);
  reports_.push_back(std::move(report));
  return reports_.size() - 1;
}

void QueryState::ThrowTicket(const Error& error) {
  const std::scoped_lock lock(mutex_);
  errors_.push_back(error);
  throw duckdb::InvalidInputException(fmt::format("{}{}", kTicket, errors_.size() - 1));
}

void QueryState::Rethrow(const duckdb::ErrorData& failure) {
  const std::string& message = failure.RawMessage();
  if (const size_t at = message.find(kTicket); at != std::string::npos) {
    const std::scoped_lock lock(mutex_);
    throw Error(errors_.at(std::stoul(message.substr(at + kTicket.size()))));
  }
  const std::string_view first_line = std::string_view(message).substr(0, message.find('\n'));
  switch (failure.Type()) {
    case duckdb::ExceptionType::INTERRUPT:
      throw Error(ErrorCode::kCancelled, "The statement was cancelled");
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      throw Error(ErrorCode::kLimitExceeded, "Out of memory: {}", first_line)
          .Remedy("Raise skep.memory.limit, or lower skep.threads.");
    case duckdb::ExceptionType::IO:
      throw Error(ErrorCode::kStorage, "Could not spill to disk: {}", first_line);
    case duckdb::ExceptionType::INVALID_INPUT:
    case duckdb::ExceptionType::OUT_OF_RANGE:
      if (message.starts_with("More than one row")) {
        throw Error(ErrorCode::kInvalidValue, "A scalar subquery returned more than one row");
      }
      throw Error(ErrorCode::kInvalidValue, "{}", first_line);
    case duckdb::ExceptionType::NOT_IMPLEMENTED:
    case duckdb::ExceptionType::BINDER:
      throw Error(ErrorCode::kUnsupported, "This form of query is not supported: {}", first_line);
    default:
      throw Error(ErrorCode::kInternal, "The engine failed: {}", first_line);
  }
}

duckdb::Value ToDuckValue(const Value& value, const Type& type) {
  Vector vector(PhysicalType(type), 1);
  duckdb::FlatVector::SetSize(vector, 1);
  WriteValue(value, type, 0, vector);
  return vector.GetValue(0);
}

Value FromDuckValue(const duckdb::Value& value, const Type& type) {
  std::vector<Value> values;
  ReadValues(Vector(value, duckdb::count_t(1)), type, 1, values);
  return std::move(values[0]);
}

}  // namespace skep
