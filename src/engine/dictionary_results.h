#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vector/kernel.h"

namespace skep {

// Remembers a kernel's result for each entry of a file's dictionary, from batch to batch. DuckDB
// does so only for calls that cannot fail, since it computes all entries at once. This computes an
// entry when a row first has it, so a value in no selected row raises no error. For one thread.
class DictionaryResults {
 public:
  // The kernel is deterministic, and all its other arguments are constants.
  explicit DictionaryResults(size_t argument) : argument_(argument) {}

  // Does nothing and returns false unless the argument comes with a small dictionary.
  bool TryRun(const Kernel::Body& body, DataChunk& arguments, Vector& result);

 private:
  void Compute(const Kernel::Body& body, const DataChunk& arguments);

  size_t argument_;
  std::string dictionary_id_;
  std::optional<Vector> known_;
  std::vector<duckdb::sel_t> places_;  // by entry: its row in `known_`
  std::vector<duckdb::sel_t> fresh_;   // the entries that this batch is the first to have
};

}  // namespace skep
