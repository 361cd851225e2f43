#include "tables/delta/log_replay.h"

#include <algorithm>

namespace skep::delta {

bool IsReconciled(std::string_view root, const Actions& actions) {
  std::unordered_set<std::string> keys;
  const auto is_new = [&](const FileAction& file) {
    return keys.insert(ReplayKey(ResolveUri(root, file.uri), file.deletion_vector)).second;
  };
  return !actions.repeats_protocol_or_metadata && std::ranges::all_of(actions.added, is_new) &&
         std::ranges::all_of(actions.removed, is_new);
}

Replay ReplayCommits(std::string_view root, std::vector<Actions> commits) {
  Replay replay;
  size_t added = 0;
  for (const Actions& commit : commits) added += commit.added.size();
  replay.files.reserve(added);
  replay.superseded.reserve(added);
  // From the newest back, the first action on a file is the one that holds.
  for (; !commits.empty(); commits.pop_back()) {
    Actions& commit = commits.back();
    if (!replay.protocol) replay.protocol = std::move(commit.protocol);
    if (!replay.metadata) replay.metadata = std::move(commit.metadata);
    for (auto file = commit.added.rbegin(); file != commit.added.rend(); ++file) {
      std::string path = ResolveUri(root, file->uri);
      if (replay.superseded.insert(ReplayKey(path, file->deletion_vector)).second) {
        replay.files.push_back({std::move(path), std::move(*file)});
      }
    }
    for (const FileAction& file : commit.removed) {
      replay.superseded.insert(ReplayKey(ResolveUri(root, file.uri), file.deletion_vector));
    }
  }
  std::ranges::reverse(replay.files);
  return replay;
}

}  // namespace skep::delta
