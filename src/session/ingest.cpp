#include "session/ingest.h"

#include "formats/storage_classes.h"
#include "session/source_table.h"
#include "session/staged_run.h"
#include "session/storage_clauses.h"
#include "session/write_target.h"

namespace skep {
namespace {

std::unique_ptr<TableChange> BeginBatch(const sql::TableName& name, std::string_view writer,
                                        int64_t number, const Environment& environment) {
  const Table table = ResolveWriteTarget(name, environment);
  ChangeRequest request;
  if (!writer.empty()) request.batch = BatchId{std::string(writer), number};
  std::unique_ptr<TableChange> change = BeginChange(table, request, environment);
  if (!change) {
    throw Error(ErrorCode::kNotTransactional,
                "Streaming needs an ACID or Delta table, and {} is neither", table.QualifiedName())
        .Remedy("LOAD DATA adds a file to a plain table.");
  }
  return change;
}

// Leaves out empty lines, and ends the others with a line feed.
FileStatus SaveLines(std::string_view lines, const std::string& path) {
  std::string kept;
  kept.reserve(lines.size() + 1);
  for (std::string_view line : SplitAt(lines, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty()) kept.append(line).push_back('\n');
  }
  const auto file = FileSystem::For(path).Create(path);
  file->Append(kept);
  file->Close();
  return {.path = path, .size = static_cast<int64_t>(kept.size())};
}

Storage StorageOfLines(const IngestBatch& batch, const RowRules& rules, const Settings& settings) {
  const bool json = batch.format == IngestBatch::Format::kJson;
  Storage storage = StorageOfFormat(json ? "jsonfile" : "textfile", settings);
  // As a number, since Hive takes a digit for one.
  storage.serde_parameters["field.delim"] = std::to_string(static_cast<int8_t>(batch.delimiter));
  for (const Field& column : rules.columns) {
    if (!rules.generated.contains(column.name)) {
      storage.columns.push_back({.name = ToLower(column.name), .type = column.type});
    }
  }
  return storage;
}

}  // namespace

bool RunIngest(const sql::TableName& name, const IngestBatch& batch, Context& context) {
  const Environment& environment = context.environment;
  std::unique_ptr<TableChange> change = BeginBatch(name, batch.writer, batch.number, environment);
  if (!batch.writer.empty()) {
    const std::optional<int64_t> last = change->LastBatch();
    if (batch.follows && *batch.follows != last.value_or(0)) {
      throw Error(ErrorCode::kTransactionState,
                  "The writer '{}' is in use elsewhere: its last batch is {}, not {}", batch.writer,
                  last.value_or(0), *batch.follows);
    }
    if (last && batch.number <= *last) return false;
  }
  const RowRules& rules = change->rules();
  const Storage storage = StorageOfLines(batch, rules, context.settings);
  ScratchFolder scratch;
  const FileStatus file = SaveLines(batch.lines, scratch.NewPath());
  const Table model{.database = rules.table.database,
                    .name = rules.table.name,
                    .storage = {.location = scratch.NewPath()},
                    .parameters = {{"skep.text.strict", "true"}}};
  const SourceTable source(model, storage, {&file, 1}, context.catalog);

  InsertTarget target{.rules = rules};
  for (const Field& column : storage.columns) target.columns.push_back({column.name});
  const Branch branch{.plans = {AnalyzeInsert(*source.SelectAll(), target, environment).plan},
                      .write = std::move(change)};
  for (const std::string& warning :
       RunBranches({&branch, 1}, environment, context.session.engine).warnings) {
    context.sink.Warn(warning);
  }
  return true;
}

std::optional<int64_t> FindLastBatch(const sql::TableName& name, std::string_view writer,
                                     const Environment& environment) {
  const std::unique_ptr<TableChange> change = BeginBatch(name, writer, 0, environment);
  return writer.empty() ? std::nullopt : change->LastBatch();
}

}  // namespace skep
