#include "session/multi_insert.h"

#include <algorithm>

#include "analyzer/shared_source.h"
#include "cluster/plan_traits.h"
#include "common/resources.h"
#include "interchange/batch_builder.h"
#include "interchange/batch_bytes.h"
#include "interchange/batch_snapshot.h"

namespace skep {
namespace {

constexpr int64_t kBatchBytes = int64_t{4} << 20;
constexpr int64_t kBytesInMemory = int64_t{32} << 20;

class KeptRows final : public ChunkWriter {
 public:
  KeptRows(Schema schema, const Settings& settings)
      : schema_(std::move(schema)),
        builder_(schema_, {.exact = true}),
        spool_(SpillDirectory(settings), kBytesInMemory) {}

  void Write(duckdb::DataChunk& chunk) override {
    builder_.Append(chunk);
    if (builder_.bytes() >= kBatchBytes) spool_.Add(builder_.Finish());
  }
  void Close() override {
    if (builder_.rows() > 0) spool_.Add(builder_.Finish());
  }
  std::shared_ptr<const Snapshot> Take() { return SnapshotOfBatches(schema_, spool_.Finish()); }

 private:
  Schema schema_;
  BatchBuilder builder_;
  BatchSpool spool_;
};

// The relations on which a branch is built, from the outermost in.
void AddBases(const sql::Query& query, std::vector<const sql::Relation*>& bases) {
  if (const auto* operation = std::get_if<sql::SetOperation>(&query.body)) {
    return AddBases(*operation->inputs[0], bases);
  }
  const auto* select = std::get_if<sql::Select>(&query.body);
  for (const sql::Relation* base = select != nullptr ? select->from.get() : nullptr;
       base != nullptr;) {
    bases.push_back(base);
    if (const auto* subquery = std::get_if<sql::SubqueryRelation>(&base->node)) {
      return AddBases(*subquery->query, bases);
    }
    const auto* view = std::get_if<sql::LateralViewRelation>(&base->node);
    base = view != nullptr ? view->input.get() : nullptr;
  }
}

const sql::Relation* SharedRelation(const sql::Insert& insert) {
  if (insert.branches.size() < 2) return nullptr;
  std::vector<const sql::Relation*> first;
  std::vector<const sql::Relation*> second;
  AddBases(*insert.branches[0].query, first);
  AddBases(*insert.branches[1].query, second);
  const auto shared = std::ranges::find_first_of(first, second);
  return shared == first.end() ? nullptr : *shared;
}

}  // namespace

RegisteredTables WithSharedSource(const sql::Insert& insert, const Environment& environment,
                                  Engine& engine) {
  RegisteredTables tables;
  if (environment.registered != nullptr) tables = *environment.registered;
  const sql::Relation* relation = SharedRelation(insert);
  if (relation == nullptr) return tables;
  const auto keep = [&](const plan::NodePtr& rows) -> std::shared_ptr<const Snapshot> {
    if (cluster::IsRepeatable(*rows)) return nullptr;
    Schema schema;
    for (const plan::Column& column : rows->columns) schema.push_back({column.name, column.type});
    KeptRows kept(std::move(schema), environment.settings);
    engine.ReadVectors(*rows, environment.settings, kept);
    kept.Close();
    return kept.Take();
  };
  tables[std::string(SharedSource::kName)] = std::make_shared<SharedSource>(*relation, keep);
  return tables;
}

}  // namespace skep
