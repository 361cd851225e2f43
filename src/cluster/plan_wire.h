#pragma once

#include <string>
#include <string_view>

#include "common/settings.h"
#include "plan/node.h"

namespace skep::cluster {

// For a plan that can travel, and that scans only slots.
std::string EncodePlan(const plan::NodePtr& plan);
// Makes its kernels again, under the settings of the session that it came from.
plan::NodePtr DecodePlan(std::string_view bytes, const Settings& settings);

}  // namespace skep::cluster
