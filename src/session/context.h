#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "engine/engine.h"
#include "session/session.h"

namespace skep {

// A private folder that is made on first use and removed with the object.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  // A path in it that has not been given out before.
  std::string NewPath();

 private:
  std::string path_;
  size_t count_ = 0;
};

class SessionFunctions;

struct SessionState {
  std::string warehouse;
  Settings settings;
  Settings initial_settings;  // what RESET restores
  Properties variables;
  Properties system_properties;
  std::string database;
  std::string user;
  Access access;
  bool served = false;
  std::map<std::string, Macro, std::less<>> macros;
  std::vector<std::string> files;
  RegisteredTables registered;
  ScratchFolder scratch;  // for temporary tables
  std::unique_ptr<Catalog> catalog;
  std::shared_ptr<SessionFunctions> functions;  // its jars and Java functions
  Engine engine;
};

using TextRow = std::vector<std::string>;

// What one running statement has.
struct Context {
  SessionState& session;
  Catalog& catalog;
  const Settings& settings;
  Environment environment;
  ResultSink& sink;

  // Returns a result whose columns are all STRING. Short rows are filled with empty cells.
  void Return(std::initializer_list<std::string_view> names,
              const std::vector<TextRow>& rows) const;
  void ReturnLines(std::string_view name, const std::vector<std::string>& lines) const;

  // Runs a query for the statement's own use.
  std::vector<Row> Collect(const AnalyzedQuery& query) const;
};

}  // namespace skep
