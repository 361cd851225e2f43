#include "tables/delta/change_feed.h"

#include <roaring/roaring64map.hh>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/file_selector.h"
#include "tables/delta/table_definition.h"
#include "tables/delta/table_features.h"
#include "types/calendar.h"
#include "vector/physical.h"

namespace skep::delta {
namespace {

// A data file may have a column _change_type of its own, which means nothing.
constexpr std::string_view kAddedColumn =
    "\x01"
    "change type";

// Presents data files as change files whose rows all have one change type.
class UniformChanges final : public FileFormat {
 public:
  explicit UniformChanges(std::string type) : type_(Value::Bytes(std::move(type))) {}

  std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> file,
                                         const FormatOptions& options) const override {
    return std::make_shared<File>(ParquetFormat().Open(std::move(file), options), type_);
  }
  std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> /*file*/,
                                      const FormatOptions& /*options*/) const override {
    throw Error(ErrorCode::kReadOnly, "A change feed cannot be written");
  }

 private:
  class Batches final : public BatchReader {
   public:
    Batches(const FileReader& file, size_t section, std::vector<ColumnRequest> requests,
            const Value& type)
        : type_(type) {
      std::vector<ColumnRequest> stored;
      for (ColumnRequest& request : requests) {
        const bool is_stored = request.column < file.schema().size();
        stored_requests_.push_back(is_stored ? std::optional(stored.size()) : std::nullopt);
        if (is_stored) stored.push_back(std::move(request));
      }
      reader_ = file.Read(section, std::move(stored));
    }

    Batch Next() override { return reader_->Next(); }
    void Read(size_t request, Selection rows, Vector& out) override {
      if (const std::optional<size_t> stored = stored_requests_[request])
        return reader_->Read(*stored, rows, out);
      SetConstant(type_, TypeKind::kString, rows.count, out);
      out.Flatten();
    }

   private:
    const Value& type_;
    std::vector<std::optional<size_t>> stored_requests_;
    std::unique_ptr<BatchReader> reader_;
  };

  class File final : public FileReader {
   public:
    File(std::shared_ptr<const FileReader> file, const Value& type)
        : file_(std::move(file)), type_(type), schema_(file_->schema()) {
      schema_.push_back({std::string(kAddedColumn), TypeKind::kString});
    }

    const Schema& schema() const override { return schema_; }
    bool MatchesByPosition() const override { return false; }
    const std::vector<Section>& sections() const override { return file_->sections(); }
    ColumnStatistics Statistics(size_t section, size_t column) const override {
      if (column < file_->schema().size()) return file_->Statistics(section, column);
      return {.min = type_, .max = type_, .may_have_null = false};
    }
    std::unique_ptr<BatchReader> Read(size_t section,
                                      std::vector<ColumnRequest> requests) const override {
      return std::make_unique<Batches>(*file_, section, std::move(requests), type_);
    }

   private:
    std::shared_ptr<const FileReader> file_;
    const Value& type_;
    Schema schema_;
  };

  Value type_;
};

// Hides all of a file's rows but those that one deletion vector has and another has not.
class AllButDifference final : public DeletedRows {
 public:
  AllButDifference(std::string root, DeletionVector with, std::optional<DeletionVector> without)
      : root_(std::move(root)), with_(std::move(with)), without_(std::move(without)) {}

  std::shared_ptr<const roaring::Roaring64Map> InSection(const FileReader& file,
                                                         size_t section) const override {
    roaring::Roaring64Map shown = ReadDeletionVector(root_, with_);
    if (without_) shown -= ReadDeletionVector(root_, *without_);
    auto hidden = std::make_shared<roaring::Roaring64Map>();
    const Section& rows = file.sections()[section];
    hidden->addRange(rows.first_row, rows.first_row + rows.rows.value_or(0));
    *hidden -= shown;
    return hidden;
  }

 private:
  std::string root_;
  DeletionVector with_;
  std::optional<DeletionVector> without_;
};

class ChangeFeed final : public Snapshot {
 public:
  ChangeFeed(TableFiles table, const History& history, int64_t first, const Settings& settings)
      : table_(std::move(table)),
        schema_(table_.schema.columns),
        partition_columns_(table_.schema.partition_columns),
        first_(first) {
    schema_.push_back({std::string(kChangeType), TypeKind::kString});
    for (const Field& column : {Field{std::string(kCommitVersion), TypeKind::kBigInt},
                                Field{std::string(kCommitTimestamp), TypeKind::kInstant}}) {
      partition_columns_.push_back(schema_.size());
      schema_.push_back(column);
    }
    static const UniformChanges kInserts("insert");
    static const UniformChanges kDeletes("delete");
    changes_ = LayoutOf(ParquetFormat(), kChangeType);
    inserts_ = LayoutOf(kInserts, kAddedColumn);
    deletes_ = LayoutOf(kDeletes, kAddedColumn);

    TableVersion definition = Definition(*LoadVersion(root(), settings, {.version = first}));
    commits_.resize(table_.version->number - first + 1);
    ParallelFor(
        commits_.size(),
        [&](size_t i) { commits_[i] = history.Read(first + static_cast<int64_t>(i)); },
        table_.threads);
    for (size_t i = 0; i < commits_.size(); ++i) {
      Actions& actions = commits_[i].actions;
      definition.number = first + static_cast<int64_t>(i);
      if (actions.protocol) definition.protocol = *actions.protocol;
      if (actions.metadata) definition.metadata = *actions.metadata;
      if (i == 0 || actions.protocol || actions.metadata) RequireFeed(definition);
      KeepChanges(actions, definition.number, settings);
      // Removed rows have the columns that the table had before their commit.
      if (i == 0 && first > 0 && actions.metadata && !actions.removed.empty()) {
        RequireColumns(*LoadVersion(root(), settings, {.version = first - 1}));
      }
    }
  }

  const Schema& schema() const override { return schema_; }
  const std::vector<size_t>& partition_columns() const override { return partition_columns_; }

  std::vector<Split> Splits(const ScanFilter& filter) const override {
    ScanFilter on_table{.predicates = filter.predicates};
    on_table.predicates.resize(table_.schema.columns.size());
    const FileSelector selector(table_, on_table);
    std::vector<Split> splits;
    for (size_t i = 0; i < commits_.size(); ++i) {
      const size_t start = splits.size();
      SelectFrom(commits_[i].actions, selector, splits);
      for (Split& split : std::span(splits).subspan(start)) {
        Row values = *split.partition_values;
        values.push_back(Value::Integer(first_ + static_cast<int64_t>(i)));
        values.push_back(Value::Wide(Int128{commits_[i].millis} * kNanosPerMilli));
        split.partition_values = std::make_shared<const Row>(std::move(values));
      }
    }
    return splits;
  }

 private:
  const std::string& root() const { return table_.version->root; }

  static TableVersion Definition(const TableVersion& version) {
    return {.protocol = version.protocol, .metadata = version.metadata};
  }

  std::shared_ptr<const FileLayout> LayoutOf(const FileFormat& format,
                                             std::string_view type_column) const {
    FileLayout layout = *table_.layout;
    layout.format = &format;
    layout.stored.push_back({std::string(type_column), TypeKind::kString});
    layout.stored.insert(layout.stored.end(), schema_.end() - 2, schema_.end());
    return std::make_shared<const FileLayout>(std::move(layout));
  }

  void RequireFeed(const TableVersion& definition) const {
    if (!IsActive(definition.protocol, definition.metadata, "changeDataFeed")) {
      throw Error(ErrorCode::kSemantic, "The Delta table {} has no change feed at version {}",
                  root(), definition.number)
          .Remedy("The property 'delta.enableChangeDataFeed'='true' starts one.");
    }
    RequireColumns(definition);
  }

  void RequireColumns(const TableVersion& definition) const {
    const TableSchema then = ReadableSchema(definition.protocol, definition.metadata);
    const TableSchema& now = table_.schema;
    for (size_t i = 0; i < then.stored.size(); ++i) {
      const std::optional<size_t> column = FindField(now.stored, then.stored[i].name);
      if (column && now.IsPartitionColumn(*column) == then.IsPartitionColumn(i)) continue;
      throw Error(ErrorCode::kSchemaMismatch,
                  "The column {} of the Delta table {} was dropped or repartitioned between "
                  "versions {} and {}",
                  then.columns[i].name, root(), definition.number, table_.version->number)
          .Remedy("Read the changes before that and those after it separately.");
    }
  }

  // Leaves the actions that stand for the commit's changes.
  void KeepChanges(Actions& actions, int64_t version, const Settings& settings) const {
    for (std::vector<FileAction>* files : {&actions.added, &actions.removed}) {
      std::erase_if(*files, [&](const FileAction& file) {
        return !file.data_change || !actions.change_files.empty();
      });
    }
    // A `remove` need not repeat what the file's `add` said.
    std::unordered_map<std::string, FileAction*> bare;
    for (FileAction& file : actions.removed) {
      if (file.partition.empty() && !table_.schema.partition_columns.empty())
        bare.emplace(file.path, &file);
    }
    if (bare.empty()) return;
    ForEachFile(
        *LoadVersion(root(), settings, {.version = version - 1}), FileState::kLive,
        [&](FileAction file) { bare.at(file.path)->partition = std::move(file.partition); },
        [&](const std::string& path) { return bare.contains(path); });
  }

  void SelectFrom(const Actions& actions, const FileSelector& selector,
                  std::vector<Split>& splits) const {
    const auto select = [&](const FileAction& file,
                            const std::shared_ptr<const FileLayout>& layout) -> Split* {
      const FileAction* const files[] = {&file};
      std::vector<Split> selected = selector.Select(files);
      if (selected.empty()) return nullptr;
      selected[0].layout = layout;
      return &splits.emplace_back(std::move(selected[0]));
    };
    // When a file stays, with another deletion vector, only the difference has changed.
    const auto select_side = [&](const std::vector<FileAction>& files,
                                 const std::vector<FileAction>& others,
                                 const std::shared_ptr<const FileLayout>& layout) {
      std::unordered_map<std::string_view, const FileAction*> by_path;
      for (const FileAction& other : others) by_path.emplace(other.path, &other);
      for (const FileAction& file : files) {
        const auto other = by_path.find(file.path);
        if (other != by_path.end() && !other->second->deletion_vector) continue;
        Split* split = select(file, layout);
        if (split == nullptr || other == by_path.end()) continue;
        split->deleted = std::make_shared<AllButDifference>(root(), *other->second->deletion_vector,
                                                            file.deletion_vector);
        split->rows.reset();
      }
    };
    select_side(actions.removed, actions.added, deletes_);
    select_side(actions.added, actions.removed, inserts_);
    for (const FileAction& file : actions.change_files) select(file, changes_);
  }

  TableFiles table_;  // at the last version
  Schema schema_;
  std::vector<size_t> partition_columns_;
  int64_t first_;
  std::shared_ptr<const FileLayout> changes_;
  std::shared_ptr<const FileLayout> inserts_;
  std::shared_ptr<const FileLayout> deletes_;
  std::vector<History::Commit> commits_;
};

// The first commit at or after the instant.
int64_t FirstVersionFrom(Int128 instant, const History& history) {
  const std::optional<int64_t> before =
      history.VersionAt(SplitNanos(instant - 1, kNanosPerMilli).whole);
  return before ? *before + 1 : 0;
}

}  // namespace

std::shared_ptr<const Snapshot> OpenChangeFeed(const std::string& root, const Settings& settings,
                                               const TimeTravel& first, const TimeTravel& last) {
  const std::shared_ptr<const TableVersion> latest = LoadVersion(root, settings);
  const History history(*latest);
  const auto end = last.version || last.instant ? LoadVersion(root, settings, last) : latest;
  const int64_t start =
      first.instant ? FirstVersionFrom(*first.instant, history) : first.version.value_or(0);
  if (start < 0 || start > end->number) {
    throw Error(ErrorCode::kSemantic,
                "The changes of the Delta table {} cannot start at version {} and end at {}", root,
                start, end->number);
  }
  return std::make_shared<ChangeFeed>(TableFiles(end, settings), history, start, settings);
}

}  // namespace skep::delta
