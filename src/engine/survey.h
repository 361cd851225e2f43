#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/settings.h"
#include "plan/node.h"

namespace skep {

class Runtime;

// What the engine finds out about a scan while it plans it.
struct ScanSurvey {
  struct Column {
    double distinct = 0;  // 0 if unknown
    // Of a type that is stored as an integer, and only if all files were looked at.
    std::optional<std::pair<double, double>> bounds;
  };

  std::vector<Split> splits;  // without those that the conditions rule out
  double rows = 0;            // of those files
  std::vector<Column> columns;
};

class Surveyor {
 public:
  // The settings must outlive it.
  explicit Surveyor(const Settings& settings);
  ~Surveyor();
  Surveyor(const Surveyor&) = delete;
  Surveyor& operator=(const Surveyor&) = delete;

  // `plan` is a scan, or a filter over one, and `columns` are positions in the scan. The caller
  // holds the table still.
  ScanSurvey Survey(const plan::Node& plan, std::span<const size_t> columns);

 private:
  const Settings& settings_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace skep
