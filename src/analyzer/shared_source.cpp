#include "analyzer/shared_source.h"

#include "analyzer/clauses.h"

namespace skep {

const SharedSource* SharedSource::Find(const Environment& environment,
                                       const sql::Relation& relation) {
  if (environment.registered == nullptr) return nullptr;
  const auto entry = environment.registered->find(kName);
  if (entry == environment.registered->end()) return nullptr;
  const auto* shared = dynamic_cast<const SharedSource*>(entry->second.get());
  return shared != nullptr && &shared->relation_ == &relation ? shared : nullptr;
}

Source SharedSource::Read(Analysis& analysis, const std::function<Source()>& analyze) const {
  if (!rows_) {
    Source source = analyze();
    TypedList values;
    std::vector<std::string> names;
    for (const NamedColumn& named : source.columns) {
      names.push_back(fmt::format("_col{}", values.size()));
      values.push_back(plan::Reference(named.column));
    }
    rows_ = keep_(analysis.Project(source.plan, std::move(values), names));
    if (!rows_) return source;
    names_ = std::move(source.columns);
  }
  Source kept{ScanSnapshot(analysis, rows_, "the rows of FROM", "").plan, names_};
  for (size_t i = 0; i < names_.size(); ++i) kept.columns[i].column.id = kept.plan->columns[i].id;
  return kept;
}

}  // namespace skep
