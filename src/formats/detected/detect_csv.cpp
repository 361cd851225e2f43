#include "common/error.h"
#include "common/parallel.h"
#include "formats/detected/column_conversion.h"
#include "formats/detected/detected_files.h"
#include "formats/detected/detected_format.h"
#include "formats/row_file.h"
#include "formats/text/line_reader.h"
#include "types/number_text.h"
#include "types/utf8.h"

namespace skep::detected {
namespace {

constexpr auto kOptionNames = std::to_array<std::string_view>(
    {"all_varchar", "comment", "dateformat", "decimal_separator", "delim", "encoding", "escape",
     "header", "null_padding", "nullstr", "quote", "sample_size", "skip", "strict_mode",
     "thousands", "timestampformat"});

// What sniff_csv says of a file.
struct Dialect {
  Options options;
  int64_t skipped_lines = 0;
  bool has_header = false;
  Schema columns;
  std::string date_format;
  std::string timestamp_format;
};

Type TypeNamed(const std::string& name) {
  return HiveType(duckdb::TransformStringToLogicalTypeId(name));
}

Dialect Sniff(const ReaderDatabase& database, const std::string& path, const Options& options) {
  enum Column : uint8_t {
    kDelimiter,
    kQuote,
    kEscape,
    kSkip,
    kHeader,
    kColumns,
    kDate,
    kTimestamp
  };
  constexpr auto kPositions = std::to_array<size_t>({0, 1, 2, 5, 6, 7, 8, 9});
  const auto rows = database.Run({"sniff_csv", duckdb::Value(path), options}, kPositions);
  const auto row = rows->Next();
  if (!row) throw Error(ErrorCode::kCorruptFile, "No columns were found");
  const auto text = [&](Column column) {
    const duckdb::Value value = row->GetValue(column, 0);
    return value.IsNull() || value.ToString() == "(empty)" ? "" : value.ToString();
  };
  Dialect dialect{.options = options,
                  .skipped_lines = row->GetValue(kSkip, 0).GetValue<int64_t>(),
                  .has_header = row->GetValue(kHeader, 0).GetValue<bool>(),
                  .date_format = text(kDate),
                  .timestamp_format = text(kTimestamp)};
  dialect.options["auto_detect"] = duckdb::Value::BOOLEAN(false);
  dialect.options["delim"] = text(kDelimiter);
  dialect.options["quote"] = text(kQuote);
  dialect.options["escape"] = text(kEscape);
  dialect.options["skip"] = duckdb::Value::BIGINT(dialect.skipped_lines);
  dialect.options["header"] = duckdb::Value::BOOLEAN(dialect.has_header);
  const duckdb::Value columns = row->GetValue(kColumns, 0);
  for (const duckdb::Value& column : duckdb::ListValue::GetChildren(columns)) {
    const auto& name_and_type = duckdb::StructValue::GetChildren(column);
    dialect.columns.push_back(
        {name_and_type[0].ToString(), TypeNamed(name_and_type[1].ToString())});
  }
  return dialect;
}

// DuckDB takes 01/02/2024 for the first of February, and 01/02/03 for some day too. Such columns
// stay STRING, unless another of the file's values rules out the other order.
void KeepAmbiguousAsText(const ReaderDatabase& database, const std::string& path, Options options,
                         TypeKind kind, Dialect& dialect) {
  const bool is_date = kind == TypeKind::kDate;
  const duckdb::Identifier option = is_date ? "dateformat" : "timestampformat";
  std::string format = is_date ? dialect.date_format : dialect.timestamp_format;
  if (options.contains(option) || format.empty() || format.starts_with("%Y")) return;
  const auto is_kind = [&](const Field& column) { return column.type.Is(kind); };
  const size_t day = format.find("%d");
  const size_t month = format.find("%m");
  if (format.find("%Y") != std::string::npos && std::max(day, month) != std::string::npos) {
    std::swap(format[day + 1], format[month + 1]);
    options[option] = format;
    if (std::ranges::count_if(Sniff(database, path, options).columns, is_kind) <
        std::ranges::count_if(dialect.columns, is_kind)) {
      return;
    }
  }
  for (Field& column : dialect.columns) {
    if (is_kind(column)) column.type = TypeKind::kString;
  }
}

std::vector<std::string> LeadingLines(const std::string& path, int64_t count) {
  auto file = std::make_unique<FileSource>(FileSystem::For(path).Open(path), 0);
  LineReader reader(Decompressing(CodecOfPath(path), std::move(file)), {});
  std::vector<std::string> lines;
  while (std::ssize(lines) < count) {
    const Records& next = reader.Next(1);
    if (next.items.empty()) break;
    lines.emplace_back(next.items[0]);
  }
  return lines;
}

// Where lines have different numbers of fields, DuckDB would sooner drop the first ones, or take
// each line as one field, than fail.
void RefuseRaggedLines(const std::string& path, const Dialect& dialect, const Options& given) {
  const std::string delimiter = dialect.options.at("delim").ToString();
  const auto is_row = [&](const std::string& line) {
    return line.find(delimiter) != std::string::npos;
  };
  const bool drops_rows =
      dialect.skipped_lines > 0 && !given.contains("skip") &&
      (!dialect.has_header ||
       std::ranges::count_if(LeadingLines(path, dialect.skipped_lines), is_row) > 1);
  const bool is_unsplit = dialect.columns.size() == 1 && !given.contains("delim") &&
                          dialect.columns[0].name.find_first_of(",;|\t") != std::string::npos;
  if (drops_rows || is_unsplit) {
    throw Error(ErrorCode::kCorruptFile, "The lines do not all have the same number of fields")
        .Remedy(
            "SET csv.null_padding=true fills short lines with NULL, csv.skip skips leading lines, "
            "and csv.delim names the delimiter.");
  }
}

// A spreadsheet pads a title to the width of its table, and DuckDB then takes it for the header.
void RefuseTitleAsHeader(const Dialect& dialect, const Options& given) {
  if (!dialect.has_header || given.contains("skip") || given.contains("header")) return;
  size_t unnamed = 0;
  for (size_t i = 0; i < dialect.columns.size(); ++i) {
    const std::string_view name = dialect.columns[i].name;
    // DuckDB numbers unnamed columns from 0.
    if (name.starts_with("column") && ParseIntegerAs<uint32_t>(name.substr(6)) == i) ++unnamed;
  }
  if (2 * unnamed <= dialect.columns.size() || dialect.columns[0].name.starts_with("column"))
    return;
  throw Error(ErrorCode::kCorruptFile, "Line {}, {:.60?}, names too few columns to be a header",
              dialect.skipped_lines + 1, dialect.columns[0].name)
      .Remedy("SET csv.skip to the number of lines above the header.");
}

FilePlan PlanFile(const ReaderDatabase& database, const std::string& path, Options options) {
  // Excel's way to name the delimiter.
  if (const auto first = LeadingLines(path, 1);
      !first.empty() && first[0].size() == 5 && first[0].starts_with("sep=") && IsAscii(first[0])) {
    options.emplace("skip", duckdb::Value::BIGINT(1));
    options.emplace("delim", first[0].substr(4));
  }
  Dialect dialect = Sniff(database, path, options);
  RefuseRaggedLines(path, dialect, options);
  RefuseTitleAsHeader(dialect, options);
  KeepAmbiguousAsText(database, path, options, TypeKind::kDate, dialect);
  KeepAmbiguousAsText(database, path, options, TypeKind::kTimestamp, dialect);
  // A file of only a header says nothing of the types.
  const int64_t top_lines = dialect.skipped_lines + 1;
  if (dialect.has_header && std::ssize(LeadingLines(path, top_lines + 1)) <= top_lines) {
    for (Field& column : dialect.columns) column.type = TypeKind::kVoid;
  }
  FilePlan plan{.call = {"read_csv", duckdb::Value(path), std::move(dialect.options)},
                .columns = std::move(dialect.columns)};
  for (const Field& column : plan.columns) {
    plan.temporal_formats.push_back(column.type.Is(TypeKind::kDate) ? dialect.date_format
                                                                    : dialect.timestamp_format);
  }
  if (dialect.skipped_lines > 0 && !options.contains("skip")) {
    plan.warning = fmt::format(
        "Line {} of {} was taken as its header, and the lines above it were skipped. SET csv.skip "
        "to choose.",
        dialect.skipped_lines + 1, path);
  }
  return plan;
}

Type CommonType(const Type& left, const Type& right) {
  const auto is_wall_clock = [](const Type& type) {
    return type.Is(TypeKind::kDate) || type.Is(TypeKind::kTimestamp);
  };
  const bool widens = left == right || left.Is(TypeKind::kVoid) || right.Is(TypeKind::kVoid) ||
                      (left.IsNumeric() && right.IsNumeric()) ||
                      (is_wall_clock(left) && is_wall_clock(right));
  if (!widens) return TypeKind::kString;
  return left.kind() > right.kind() ? left : right;
}

// Gives the files' columns of one name one type.
Schema MergeColumns(std::span<FilePlan> plans) {
  Schema merged;
  std::map<std::string, size_t> positions;
  for (const FilePlan& plan : plans) {
    for (const Field& column : plan.columns) {
      const auto [entry, is_new] = positions.emplace(ToLower(column.name), merged.size());
      if (is_new) merged.push_back(column);
      merged[entry->second].type = CommonType(merged[entry->second].type, column.type);
    }
  }
  for (Field& column : merged) {
    if (column.type.Is(TypeKind::kVoid)) column.type = TypeKind::kString;
  }
  for (FilePlan& plan : plans) {
    for (Field& column : plan.columns) column.type = merged[positions[ToLower(column.name)]].type;
  }
  return merged;
}

}  // namespace
}  // namespace skep::detected

skep::DetectedFiles skep::DetectCsv(const std::vector<std::string>& paths,
                                    const Settings& settings) {
  // Left to itself, DuckDB may take rows that start with # for comments, and apostrophes for
  // quotes.
  detected::Options options{
      {"sample_size", duckdb::Value::BIGINT(-1)}, {"comment", ""}, {"quote", "\""}};
  detected::AddUserOptions(settings, "csv.", detected::kOptionNames, options);
  auto database = std::make_unique<detected::ReaderDatabase>(
      paths, settings,
      "Settings such as csv.encoding (utf-16 or latin-1), csv.delim, csv.null_padding and "
      "csv.strict_mode=false (for mixed line ends) say how to read it.");
  std::vector<detected::FilePlan> plans(paths.size());
  ParallelFor(paths.size(), [&](size_t i) {
    try {
      plans[i] = detected::PlanFile(*database, paths[i], options);
    } catch (Error& error) {
      error.In("file " + paths[i]);
      throw;
    }
  });
  Schema columns = detected::MergeColumns(plans);
  std::map<std::string, detected::FilePlan> by_path;
  for (size_t i = 0; i < paths.size(); ++i) by_path.emplace(paths[i], std::move(plans[i]));
  return {std::move(columns), detected::MakeFormat(std::move(database), std::move(by_path),
                                                   TimeZone::OfSession(settings))};
}
