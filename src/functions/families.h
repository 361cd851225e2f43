#pragma once

#include <vector>

#include "functions/function.h"

// Each family declares its functions in one file; registry.cpp calls them all.
namespace skep {

void AddOperators(std::vector<Function>& functions);
void AddSpecialForms(std::vector<Function>& functions);
void AddMathFunctions(std::vector<Function>& functions);
void AddRoundingFunctions(std::vector<Function>& functions);
void AddRadixFunctions(std::vector<Function>& functions);
void AddComparingFunctions(std::vector<Function>& functions);
void AddBasicAggregates(std::vector<Function>& functions);
void AddStatisticalAggregates(std::vector<Function>& functions);
void AddOrderedAggregates(std::vector<Function>& functions);
void AddEstimatingAggregates(std::vector<Function>& functions);

}  // namespace skep
