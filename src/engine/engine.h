#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/settings.h"
#include "plan/node.h"
#include "vector/chunk_writer.h"

namespace skep {

class Runtime;

// Runs typed plans, one at a time. DuckDB starts on first use. All failures are thrown as Error.
class Engine {
 public:
  // One vector of values per column, all of one length.
  using RowHandler = std::function<void(std::span<const std::vector<Value>> columns)>;
  using WriterFactory = std::function<std::unique_ptr<ChunkWriter>()>;

  Engine();
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Streams the plan's rows, in order and on the calling thread.
  void Read(const plan::Node& plan, const Settings& settings, const RowHandler& handler);
  // The same, as vectors. The writer is not closed.
  void ReadVectors(const plan::Node& plan, const Settings& settings, ChunkWriter& writer);

  // Gives the plan's rows to writers, which it makes on demand (none for no rows, one for an
  // ordered plan, else at most one per thread) and closes. The factory is called under a lock.
  // Returns the number of rows.
  int64_t Write(const plan::Node& plan, const Settings& settings, const WriterFactory& factory);

  // The lines of EXPLAIN; with `analyze`, it runs the plan and shows what it measured.
  std::vector<std::string> Explain(const plan::Node& plan, const Settings& settings, bool analyze);

  // Names a field that the statement read as NULL because it did not parse, if there was one.
  const std::optional<std::string>& UnparsedField() const;

  // These three are safe on any thread. After Cancel, every call throws kCancelled until Resume.
  void Cancel();
  void ThrowIfCancelled() const;
  std::optional<double> Progress() const;
  // To be called at the start of each statement.
  void Resume();

 private:
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace skep
