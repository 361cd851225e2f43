#include "session/repeated_insert.h"

#include <algorithm>

namespace skep {
namespace {

const sql::Values* RowsOf(const sql::Statement& statement) {
  const auto* insert = std::get_if<sql::Insert>(&statement.node);
  if (insert == nullptr || insert->branches.size() != 1) return nullptr;
  const auto* target = std::get_if<sql::TableTarget>(&insert->branches[0].target);
  const auto is_fixed = [](const sql::PartitionValue& part) {
    return !part.value ||
           (part.value->kind == sql::ExpressionKind::kLiteral && !part.value->parameter);
  };
  const sql::Query& query = *insert->branches[0].query;
  if (target == nullptr || target->overwrite || !std::ranges::all_of(target->partition, is_fixed) ||
      !query.with.empty() || query.limit || query.offset > 0) {
    return nullptr;
  }
  return std::get_if<sql::Values>(&query.body);
}

}  // namespace

std::optional<sql::Statement> AsOneInsert(std::span<const sql::Statement> statements) {
  if (statements.empty() || !std::ranges::all_of(statements, RowsOf)) return std::nullopt;
  sql::Statement whole = statements[0];
  sql::QueryPtr& query = std::get<sql::Insert>(whole.node).branches[0].query;
  const auto joined = std::make_shared<sql::Query>(*query);
  auto& rows = std::get<sql::Values>(joined->body).rows;
  for (const sql::Statement& statement : statements.subspan(1)) {
    std::ranges::copy(RowsOf(statement)->rows, std::back_inserter(rows));
  }
  query = joined;
  return whole;
}

}  // namespace skep
