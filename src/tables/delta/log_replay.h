#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "tables/delta/actions.h"

namespace skep::delta {

struct LiveFile {
  std::string path;
  FileAction action;
};

// The net effect of a run of commits ("Action Reconciliation" in PROTOCOL.md).
struct Replay {
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<LiveFile> files;  // in the order in which they were added
  // The ReplayKey of each file added or removed. What an older checkpoint says of these is void.
  std::unordered_set<std::string> superseded;
};

// Whether no two actions are about the same thing, so that their order does not matter.
bool IsReconciled(std::string_view root, const Actions& actions);

// `commits` are oldest first.
Replay ReplayCommits(std::string_view root, std::vector<Actions> commits);

}  // namespace skep::delta
