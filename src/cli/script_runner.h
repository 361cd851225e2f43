#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "cli/console.h"
#include "cli/options.h"
#include "session/session.h"
#include "sql/script.h"

namespace skep::cli {

// What is to follow a statement. Anything but kContinue abandons the script that holds it.
enum class Flow : uint8_t { kContinue, kFailed, kInterrupted, kQuit };

// Runs statements and scripts, and prints their results and errors. SOURCE, QUIT and EXIT are
// carried out here, because they concern the client and not the warehouse.
class ScriptRunner {
 public:
  ScriptRunner(Session& session, Console& console, const Options& options)
      : session_(session), console_(console), options_(options) {}

  Flow RunText(std::string_view script);
  Flow RunFile(const std::string& path);
  // Runs each statement as soon as it has arrived, so another program can converse over a pipe.
  // Errors cite `name`, unless it is empty.
  Flow RunStream(std::FILE* stream, std::string_view name);
  // Runs the statements that `splitter` has completed.
  Flow RunCompleted(sql::ScriptSplitter& splitter, std::string_view name = {});
  // Also runs a last statement that has no semicolon.
  Flow RunRest(sql::ScriptSplitter& splitter, std::string_view name = {});

  // Reports a transaction that was left open, and so is lost, as a failure.
  void End();

  bool any_failed() const { return any_failed_; }

 private:
  Flow RunStatement(const sql::ScriptStatement& statement, std::string_view name);
  Flow Execute(const std::string& text, bool report_time);
  Flow Fail(std::string_view description);

  Session& session_;
  Console& console_;
  const Options& options_;
  int file_depth_ = 0;
  bool any_failed_ = false;
};

}  // namespace skep::cli
