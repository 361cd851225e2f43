#pragma once

#include "common/settings.h"
#include "plan/node.h"
#include "sql/query.h"

// The queries that Hive refuses on request, as likely mistakes.
namespace skep {

// Whether hive.mapred.mode, or else the check's own setting, turns a check on or off.
std::optional<bool> StrictCheck(const Settings& settings, std::string_view setting);

// Of a statement's outermost query.
void RunStrictChecks(const sql::Query& query, const plan::Node& plan, const Settings& settings);

}  // namespace skep
