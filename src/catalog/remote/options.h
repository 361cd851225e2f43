#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"
#include "rpc/client.h"

namespace skep::remote {

struct Options {
  std::vector<rpc::Endpoint> endpoints;     // of one metastore, tried in turn
  int64_t rounds = 0;                       // through all of them, before it gives up
  std::chrono::milliseconds pause{0};       // between rounds
  std::chrono::milliseconds late_calls{0};  // how long one may still run after its client has gone
  size_t batch = 0;                         // objects in one call
  std::string user;                         // for set_ugi; empty if it is not to be sent
};

// `uris` is thrift://host:port, or several with commas between them. The rest comes from the
// settings that Hive's own client reads.
Options ReadOptions(std::string_view uris, const Settings& settings);

}  // namespace skep::remote
