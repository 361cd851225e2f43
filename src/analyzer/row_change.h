#pragma once

#include "analyzer/analysis.h"

namespace skep {

// As AnalyzeRowChange.
plan::NodePtr PlanRowChange(Analysis& analysis, const sql::RowChange& change, const RowRules& rules,
                            const std::shared_ptr<const Snapshot>& target);

}  // namespace skep
