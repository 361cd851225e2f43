#pragma once

#include <string>
#include <vector>

#include "session/session.h"
#include "types/value_text.h"

namespace skep {

// Collects rows as the `hive` format prints them.
class TextSink final : public ResultSink {
 public:
  void Begin(std::span<const ResultColumn> columns, const TimeZone& zone) override {
    columns_.assign(columns.begin(), columns.end());
    zone_ = zone;
  }
  void Rows(std::span<const std::vector<Value>> columns) override {
    for (size_t row = 0; row < columns[0].size(); ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        AppendCell(columns[i][row], columns_[i].type, zone_, text);
        text += i + 1 < columns.size() ? '\t' : '\n';
      }
    }
  }
  void Warn(std::string_view /*message*/) override {}

  std::string text;

 private:
  std::vector<ResultColumn> columns_;
  TimeZone zone_;
};

}  // namespace skep
