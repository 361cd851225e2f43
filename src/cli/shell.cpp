#include "cli/shell.h"

#include "cli/interrupt.h"
#include "cli/line_editor.h"
#include "cli/terminal_text.h"
#include "fs/file_system.h"

namespace skep::cli {
namespace {

constexpr std::string_view kHelp = R"(A statement ends with a semicolon, and can span lines.
  SHOW TABLES;                       list the tables of this database
  SELECT * FROM orc.`/path`;         query files: orc, parquet or delta
  SOURCE script.sql;                 run a script
Tab completes, Up recalls, Ctrl-R searches, Ctrl-C cancels, and Ctrl-D or quit leaves.)";

std::string Prompt(const Session& session, bool in_statement) {
  const std::string prompt = fmt::format("skep ({})> ", Printable(session.database()));
  return in_statement ? std::string(DisplayWidth(prompt) - 2, ' ') + "> " : prompt;
}

bool AsksToLeave(std::string_view command) {
  return command == "quit" || command == "exit" || command == "!quit" || command == "!q" ||
         command == "!exit";
}

// Whether `text` stops in the middle of a statement.
bool IsUnfinished(std::string_view text) {
  sql::ScriptSplitter splitter;
  splitter.Append(text);
  while (splitter.Next()) {
  }
  return splitter.InStatement();
}

}  // namespace

void RunShell(Session& session, ScriptRunner& runner, Console& console) {
  // Ctrl-C must not end the shell in the moments between reading and running either.
  const InterruptScope interrupts(InterruptScope::Reads::kResume);
  sql::ScriptSplitter splitter;
  std::string entry;  // the lines typed since the last statement ended
  LineEditor editor(JoinPath(UserDataFolder(), "history"),
                    [&](std::string_view line, size_t cursor) {
                      return Complete(session, entry + std::string(line), entry.size() + cursor);
                    });
  for (Flow flow = Flow::kContinue; flow != Flow::kQuit;) {
    const auto [kind, line] = editor.Read(Prompt(session, !entry.empty()));
    if (kind == LineEditor::Input::Kind::kEnd) {
      console.Say("");
      return;
    }
    if (kind == LineEditor::Input::Kind::kInterrupt) {
      console.Say("^C");
      splitter = sql::ScriptSplitter();
      entry.clear();
      continue;
    }
    if (entry.empty()) {
      const std::string command = ToLower(Trim(line));
      if (AsksToLeave(command)) return;
      if (command == "help" || command == "help;") {
        console.Say(kHelp);
        continue;
      }
    }
    entry += line;
    splitter.Append(line);

    // Saved before it runs, in case it never ends.
    if (line.find(';') != std::string::npos && !IsUnfinished(entry)) {
      editor.Remember(std::string(Trim(entry)));
    }
    flow = runner.RunCompleted(splitter);
    if (flow != Flow::kContinue) splitter = sql::ScriptSplitter();
    if (!splitter.InStatement()) entry.clear();
  }
}

}  // namespace skep::cli
