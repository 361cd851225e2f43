#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/result_format.h"
#include "session/session.h"

namespace skep::cli {

struct Options {
  SessionOptions session;
  std::optional<std::string> database;
  std::vector<std::string> init_files;
  std::optional<std::string> statements;
  std::optional<std::string> file;
  OutputFormat format = OutputFormat::kHive;
  std::optional<bool> show_header;  // unset: as is usual for the format
  bool silent = false;
  bool verbose = false;
  bool force = false;
};

// Returns nothing after answering --help or --version. Throws Error for a wrong command line.
std::optional<Options> ParseOptions(int argc, const char* const* argv);

// The folder of the default warehouse and of the shell's history.
std::string UserDataFolder();

}  // namespace skep::cli
