#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace skep {

// A program with pipes for its three streams. One thread writes to it while another reads, so it
// can never stall on a full pipe. Destroying it kills the program and all that it started.
class ChildProcess {
 public:
  // `variables` are NAME=value, and go before those of this process. A file that is no program runs
  // under /bin/sh, as from Java.
  // An empty `directory` is the current one. While a call waits it runs `check` now and then, which
  // can throw to end the wait. Throws kScriptFailed if the program cannot start.
  ChildProcess(std::span<const std::string> arguments, const std::string& directory,
               std::vector<std::string> variables, std::function<void()> check);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  // For the writing thread. Bytes are dropped once the program has closed its input.
  void Write(std::string_view bytes);
  void CloseInput() { input_.Close(); }

  // For the reading thread. Fills `out`, but for the end of the output.
  size_t Read(std::span<char> out);
  // After the end of the output. Says how the program failed, or is empty if it succeeded.
  std::string Wait();
  // The end of what it wrote to its standard error.
  const std::string& diagnostics() const { return diagnostics_; }

 private:
  struct PipeEnd {
    PipeEnd() = default;
    PipeEnd(const PipeEnd&) = delete;
    PipeEnd& operator=(const PipeEnd&) = delete;
    ~PipeEnd() { Close(); }
    void Close();

    int number = -1;
  };

  static void Connect(PipeEnd& reader, PipeEnd& writer);
  // Waits a little for output, and says whether there is some. Collects diagnostics meanwhile.
  bool PollOutput(int timeout_millis);

  std::function<void()> check_;
  pid_t id_ = 0;
  PipeEnd input_;
  PipeEnd output_;
  PipeEnd errors_;
  std::string diagnostics_;
};

}  // namespace skep
