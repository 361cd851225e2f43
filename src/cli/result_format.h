#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "session/session.h"

namespace skep::cli {

enum class OutputFormat : uint8_t { kTable, kHive, kCsv2, kTsv2, kVertical, kJsonl };

// Throws kInvalidSetting, listing the formats.
OutputFormat OutputFormatNamed(std::string_view name);

// Turns one result into text. Each call appends whole lines, or nothing yet.
class ResultFormatter {
 public:
  static std::unique_ptr<ResultFormatter> Create(OutputFormat format, bool header,
                                                 std::span<const ResultColumn> columns,
                                                 const TimeZone& zone);

  virtual ~ResultFormatter() = default;
  virtual void Begin(std::string& /*out*/) {}
  virtual void Row(std::span<const std::vector<Value>> columns, size_t row, std::string& out) = 0;
  virtual void End(std::string& /*out*/) {}
};

}  // namespace skep::cli
