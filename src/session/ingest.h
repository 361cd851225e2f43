#pragma once

#include "session/context.h"

namespace skep {

// As Session::Ingest and Session::LastBatch.
bool RunIngest(const sql::TableName& name, const IngestBatch& batch, Context& context);
std::optional<int64_t> FindLastBatch(const sql::TableName& name, std::string_view writer,
                                     const Environment& environment);

}  // namespace skep
