#pragma once

#include "functions/function.h"

// The ranking functions as aggregates: f(value) WITHIN GROUP (ORDER BY key) gives what the window
// function would for one more row that has that value.
namespace skep {

Binding BindHypotheticalRank(const Call& call);
Binding BindHypotheticalDenseRank(const Call& call);
Binding BindHypotheticalPercentRank(const Call& call);
Binding BindHypotheticalCumeDist(const Call& call);

}  // namespace skep
