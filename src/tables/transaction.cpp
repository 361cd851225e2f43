#include "tables/transaction.h"

#include "common/error.h"

namespace skep {

Transaction::Transaction(Catalog&, const Settings&, std::string, std::function<void()>) {}
Transaction::~Transaction() = default;
void Transaction::Begin() { throw Error(ErrorCode::kUnsupported, "BEGIN is not supported"); }
void Transaction::Commit() {}

}  // namespace skep
