#include "common/error.h"
#include "formats/detected/column_conversion.h"
#include "formats/detected/detected_files.h"
#include "formats/detected/detected_format.h"

namespace skep::detected {
namespace {

constexpr auto kOptionNames =
    std::to_array<std::string_view>({"dateformat", "format", "maximum_depth", "maximum_object_size",
                                     "sample_size", "timestampformat"});

Schema DetectColumns(const ReaderDatabase& database, const std::vector<std::string>& paths,
                     Options options) {
  options["maximum_sample_files"] = duckdb::Value::BIGINT(-1);
  ReaderCall call{"read_json",
                  duckdb::Value::LIST(duckdb::LogicalType::VARCHAR, {paths.begin(), paths.end()}),
                  std::move(options)};
  call.options["records"] = "auto";
  auto found = database.Columns(call);
  // DuckDB takes objects with many or rare keys for maps, and rows of anything else for one column.
  if (found.size() == 1 && found[0].first == "json") {
    call.options["records"] = "true";
    call.options["field_appearance_threshold"] = duckdb::Value::DOUBLE(0);
    call.options["map_inference_threshold"] = duckdb::Value::BIGINT(-1);
    found = database.Columns(call);
  }
  Schema columns;
  for (const auto& [name, type] : found)
    columns.push_back({name.GetIdentifierName(), HiveType(type)});
  return columns;
}

// DuckDB names the key "ID" ID_1 if there is a key "id", and under that name it would find no
// value.
void RefuseKeysThatDifferInCase(const Schema& columns) {
  for (const Field& column : columns) {
    if (!column.name.ends_with("_1")) continue;
    const std::string_view stem = std::string_view(column.name).substr(0, column.name.size() - 2);
    const auto other = FindField(columns, stem);
    if (other && columns[*other].name != stem) {
      throw Error(ErrorCode::kUnsupported, "The JSON keys {:?} and {:?} differ only in case",
                  columns[*other].name, stem)
          .Remedy("A table STORED AS JSONFILE reads them as one column.");
    }
  }
}

}  // namespace
}  // namespace skep::detected

skep::DetectedFiles skep::DetectJson(const std::vector<std::string>& paths,
                                     const Settings& settings) {
  // Left to itself, DuckDB takes 01-02-2024 for the first of February.
  detected::Options options{{"sample_size", duckdb::Value::BIGINT(-1)},
                            {"dateformat", duckdb::Value("iso")}};
  detected::AddUserOptions(settings, "json.", detected::kOptionNames, options);
  auto database = std::make_unique<detected::ReaderDatabase>(
      paths, settings, "The file must be UTF-8, and hold JSON objects or one array of them.");
  Schema columns = detected::DetectColumns(*database, paths, options);
  detected::RefuseKeysThatDifferInCase(columns);

  options["records"] = "true";
  detected::FilePlan plan{.call = {"read_json", duckdb::Value(), std::move(options)},
                          .columns = columns};
  for (const Field& column : columns) {
    const bool is_date = column.type.Is(TypeKind::kDate);
    plan.temporal_formats.push_back(
        settings.GetString(is_date ? "json.dateformat" : "json.timestampformat", ""));
  }
  std::map<std::string, detected::FilePlan> plans;
  for (const std::string& path : paths) {
    plan.call.paths = duckdb::Value(path);
    plans.emplace(path, plan);
  }
  return {std::move(columns), detected::MakeFormat(std::move(database), std::move(plans),
                                                   TimeZone::OfSession(settings))};
}
