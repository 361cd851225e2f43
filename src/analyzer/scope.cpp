#include "analyzer/scope.h"

#include <algorithm>

namespace skep {

Scope::Scope(std::vector<NamedColumn> columns, Scope* outer)
    : columns_(std::move(columns)), outer_(outer) {
  for (size_t i = 0; i < columns_.size(); ++i) by_name_.emplace(columns_[i].column.name, i);
}

const plan::Column* Scope::Find(std::string_view database, std::string_view table,
                                std::string_view name, SourcePosition position) {
  for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const NamedColumn* found = nullptr;
    const auto [first, last] = scope->by_name_.equal_range(name);
    for (auto entry = first; entry != last; ++entry) {
      const NamedColumn& column = scope->columns_[entry->second];
      if (table.empty() ? column.visibility == NamedColumn::Visibility::kQualified
                        : column.table != table) {
        continue;
      }
      if (!database.empty() && column.database != database) continue;
      if (found != nullptr) {
        Error error(ErrorCode::kAmbiguousColumn, "Column '{}' is ambiguous", name);
        if (found->table != column.table) {
          error.Remedy(fmt::format("Write {0}.{2} or {1}.{2}.", column.table, found->table, name));
        }
        throw error.At(position);
      }
      found = &column;
    }
    if (found != nullptr) {
      scope->positions_[found->column.id] = position;
      if (scope != this) scope->correlated_.push_back(found->column);
      return &found->column;
    }
  }
  return nullptr;
}

bool Scope::HasTable(std::string_view table) const {
  return std::ranges::find(columns_, table, &NamedColumn::table) != columns_.end() ||
         (outer_ != nullptr && outer_->HasTable(table));
}

void Scope::ThrowUnknown(std::string_view table, std::string_view name) const {
  std::vector<std::string> names;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    for (const NamedColumn& column : scope->columns_) {
      if (table.empty() || column.table == table) names.push_back(column.column.name);
      if (table.empty()) names.push_back(column.table);
    }
  }
  throw Error(ErrorCode::kColumnNotFound, "Invalid table alias or column reference '{}{}{}'", table,
              table.empty() ? "" : ".", name)
      .Remedy(SuggestName(name, names));
}

SourcePosition Scope::PositionOf(plan::ColumnId column) const {
  const auto found = positions_.find(column);
  return found == positions_.end() ? SourcePosition{} : found->second;
}

std::vector<plan::Column> Scope::TakeCorrelated() { return std::exchange(correlated_, {}); }

}  // namespace skep
