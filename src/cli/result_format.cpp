#include "cli/result_format.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/terminal_text.h"
#include "types/value_text.h"

namespace skep::cli {
namespace {

using Columns = std::span<const std::vector<Value>>;

struct Layout {
  std::vector<ResultColumn> columns;
  TimeZone zone;
  bool header = true;

  void AppendCell(Columns values, size_t column, size_t row, std::string& out) const {
    skep::AppendCell(values[column][row], columns[column].type, zone, out);
  }
};

// hive, csv2 and tsv2. The last two quote as RFC 4180 does.
class SeparatedFormatter final : public ResultFormatter {
 public:
  SeparatedFormatter(Layout layout, char separator, bool quote)
      : layout_(std::move(layout)), separator_(separator), quote_(quote) {}

  void Begin(std::string& out) override {
    if (!layout_.header) return;
    AppendLine(out, [&](size_t column) { out += layout_.columns[column].label; });
  }

  void Row(Columns values, size_t row, std::string& out) override {
    AppendLine(out, [&](size_t column) { layout_.AppendCell(values, column, row, out); });
  }

 private:
  void AppendLine(std::string& out, const auto& append_cell) const {
    for (size_t column = 0; column < layout_.columns.size(); ++column) {
      if (column > 0) out += separator_;
      const size_t start = out.size();
      append_cell(column);
      if (quote_ && NeedsQuotes(std::string_view(out).substr(start))) QuoteFrom(start, out);
    }
    out += '\n';
  }

  bool NeedsQuotes(std::string_view cell) const {
    // Readers skip a blank line, which is what a lone empty cell would be.
    if (cell.empty()) return layout_.columns.size() == 1;
    return std::ranges::any_of(
        cell, [&](char c) { return c == separator_ || c == '"' || c == '\n' || c == '\r'; });
  }

  static void QuoteFrom(size_t start, std::string& out) {
    const std::string cell = out.substr(start);
    out.resize(start);
    out += '"';
    for (const char c : cell) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  }

  Layout layout_;
  char separator_;
  bool quote_;
};

class JsonFormatter final : public ResultFormatter {
 public:
  explicit JsonFormatter(Layout layout) : layout_(std::move(layout)) {
    for (const ResultColumn& column : layout_.columns) {
      std::string key = keys_.empty() ? "" : ",";
      AppendJson(Value::Bytes(column.name), TypeKind::kString, layout_.zone, key);
      keys_.push_back(key + ':');
    }
  }

  void Row(Columns values, size_t row, std::string& out) override {
    out += '{';
    for (size_t column = 0; column < keys_.size(); ++column) {
      out += keys_[column];
      AppendJson(values[column][row], layout_.columns[column].type, layout_.zone, out);
    }
    out += "}\n";
  }

 private:
  Layout layout_;
  std::vector<std::string> keys_;
};

class VerticalFormatter final : public ResultFormatter {
 public:
  explicit VerticalFormatter(Layout layout) : layout_(std::move(layout)) {
    size_t width = 0;
    for (const ResultColumn& column : layout_.columns) {
      labels_.push_back(Printable(column.label));
      width = std::max(width, DisplayWidth(labels_.back()));
    }
    for (std::string& label : labels_) label.append(width + 2 - DisplayWidth(label), ' ');
  }

  void Row(Columns values, size_t row, std::string& out) override {
    for (size_t column = 0; column < labels_.size(); ++column) {
      std::string cell;
      layout_.AppendCell(values, column, row, cell);
      if (layout_.header) out += labels_[column];
      out += Printable(cell);
      out += '\n';
    }
    out += '\n';
  }

 private:
  Layout layout_;
  std::vector<std::string> labels_;
};

// Beeline's box. Widths are measured a page at a time, so a result of any size streams.
class TableFormatter final : public ResultFormatter {
 public:
  explicit TableFormatter(Layout layout) : layout_(std::move(layout)) {
    for (const ResultColumn& column : layout_.columns) {
      labels_.push_back(Printable(column.label));
      widths_.push_back(layout_.header ? DisplayWidth(labels_.back()) : 0);
    }
  }

  void Row(Columns values, size_t row, std::string& out) override {
    for (size_t column = 0; column < widths_.size(); ++column) {
      std::string cell;
      layout_.AppendCell(values, column, row, cell);
      page_.push_back(Printable(cell));
      widths_[column] = std::max(widths_[column], DisplayWidth(page_.back()));
    }
    if (page_.size() >= kPageRows * widths_.size()) AppendPage(out);
  }

  void End(std::string& out) override {
    AppendPage(out);
    AppendRule(out);
  }

 private:
  static constexpr size_t kPageRows = 10'000;
  // One huge value must not pad every other row of its page to its own size.
  static constexpr size_t kMaxPaddedWidth = 1'000;

  size_t Width(size_t column) const { return std::min(widths_[column], kMaxPaddedWidth) + 1; }

  void AppendPage(std::string& out) {
    if (!started_) {
      started_ = true;
      AppendRule(out);
      if (layout_.header) {
        AppendLine(labels_, /*centered=*/true, out);
        AppendRule(out);
      }
    }
    for (size_t first = 0; first < page_.size(); first += widths_.size()) {
      AppendLine(std::span(page_).subspan(first, widths_.size()), /*centered=*/false, out);
    }
    page_.clear();
  }

  void AppendLine(std::span<const std::string> cells, bool centered, std::string& out) const {
    for (size_t column = 0; column < cells.size(); ++column) {
      const size_t spare = Width(column) - std::min(Width(column), DisplayWidth(cells[column]));
      const size_t left = centered ? spare / 2 : 0;
      out.append("| ").append(left, ' ').append(cells[column]).append(spare - left + 1, ' ');
    }
    out += "|\n";
  }

  void AppendRule(std::string& out) const {
    for (size_t column = 0; column < widths_.size(); ++column) {
      out.append("+").append(Width(column) + 2, '-');
    }
    out += "+\n";
  }

  Layout layout_;
  std::vector<std::string> labels_;
  std::vector<size_t> widths_;
  std::vector<std::string> page_;  // row by row
  bool started_ = false;
};

}  // namespace

OutputFormat OutputFormatNamed(std::string_view name) {
  // In the order of OutputFormat.
  static constexpr std::array<std::string_view, 6> kNames = {"table", "hive",     "csv2",
                                                             "tsv2",  "vertical", "jsonl"};
  const auto* const found = std::ranges::find(kNames, ToLower(name));
  if (found == kNames.end()) {
    throw Error(ErrorCode::kInvalidSetting, "Unknown output format '{}'", name)
        .Remedy(fmt::format("Use one of {}.", fmt::join(kNames, ", ")));
  }
  return static_cast<OutputFormat>(found - kNames.begin());
}

std::unique_ptr<ResultFormatter> ResultFormatter::Create(OutputFormat format, bool header,
                                                         std::span<const ResultColumn> columns,
                                                         const TimeZone& zone) {
  Layout layout{.columns = {columns.begin(), columns.end()}, .zone = zone, .header = header};
  switch (format) {
    case OutputFormat::kTable:
      return std::make_unique<TableFormatter>(std::move(layout));
    case OutputFormat::kHive:
      return std::make_unique<SeparatedFormatter>(std::move(layout), '\t', /*quote=*/false);
    case OutputFormat::kCsv2:
      return std::make_unique<SeparatedFormatter>(std::move(layout), ',', /*quote=*/true);
    case OutputFormat::kTsv2:
      return std::make_unique<SeparatedFormatter>(std::move(layout), '\t', /*quote=*/true);
    case OutputFormat::kVertical:
      return std::make_unique<VerticalFormatter>(std::move(layout));
    case OutputFormat::kJsonl:
      return std::make_unique<JsonFormatter>(std::move(layout));
  }
  throw Error(ErrorCode::kInternal, "Unknown output format");
}

}  // namespace skep::cli
