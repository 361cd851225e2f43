// Runs SQL test files: sql_test [FILE or FOLDER]..., by default all of tests/sql.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "fs/file_system.h"
#include "test_run.h"

namespace skep::testing {
namespace {

std::vector<std::filesystem::path> FindTests(std::span<const std::filesystem::path> places) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& place : places) {
    if (!std::filesystem::is_directory(place)) {
      files.push_back(place);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(place)) {
      if (entry.path().extension() == ".test") files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

bool Passes(const std::filesystem::path& file) {
  bool passed = true;
  try {
    const std::vector<Record> records = ParseTestFile(ReadWholeFile(NormalizePath(file.string())));
    TestRun run(file);
    for (const Record& record : records) {
      const std::string problem = run.Check(record);
      if (problem.empty()) continue;
      passed = false;
      fmt::print("{}:{}: FAILED\n{}{}\n\n", file.string(), record.line, record.body, problem);
      std::fflush(stdout);
      // What follows would fail for want of this statement's effect.
      if (record.kind == Record::Kind::kStatement) break;
    }
  } catch (const std::exception& error) {
    fmt::print("{}: FAILED\n{}\n\n", file.string(), error.what());
    return false;
  }
  return passed;
}

}  // namespace
}  // namespace skep::testing

int main(int argc, char** argv) {
  setenv("TZ", "UTC", /*replace=*/1);
  std::vector<std::filesystem::path> places(argv + 1, argv + argc);
  if (places.empty()) places.emplace_back("tests/sql");
  const auto files = skep::testing::FindTests(places);
  const auto passed = std::ranges::count_if(files, skep::testing::Passes);
  const auto failed = std::ssize(files) - passed;
  fmt::print("{} passed, {} failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}
