#include "session/statement_traits.h"

#include "common/variants.h"

namespace skep {
namespace {

using namespace sql;  // NOLINT(google-build-using-namespace)

bool OnlyDescribes(const Statement& statement) {
  return IsAnyOf<ShowDatabases, ShowTables, ShowTableStatus, ShowColumns, ShowPartitions,
                 ShowProperties, ShowCreateTable, ShowCreateDatabase, ShowFunctions, DescribeTable,
                 DescribeDatabase, DescribeFunction, ShowTransactions, ShowLocks, ShowCompactions,
                 DescribeHistory, DescribeDetail>(statement.node);
}

bool ReturnsRows(const Statement& statement) {
  return OnlyDescribes(statement) ||
         std::visit(
             []<typename Node>(const Node& node) {
               if constexpr (std::is_same_v<Node, Set>) {
                 return !node.value.has_value();
               } else if constexpr (std::is_base_of_v<FileResources, Node>) {
                 return node.action == FileResources::Action::kList;
               } else if constexpr (std::is_same_v<Node, Vacuum>) {
                 return node.dry_run;
               } else {
                 return std::is_same_v<Node, QueryStatement> || std::is_same_v<Node, Explain> ||
                        std::is_same_v<Node, RepairTable>;
               }
             },
             statement.node);
}

}  // namespace

StatementTraits TraitsOf(const sql::Statement& statement) {
  const auto* insert = std::get_if<Insert>(&statement.node);
  const auto* create = std::get_if<CreateTable>(&statement.node);
  return {
      .returns_rows = ReturnsRows(statement),
      .reads_data =
          (create != nullptr && create->query) ||
          IsAnyOf<QueryStatement, Explain, Insert, RowChange, LoadData, Export, Import,
                  CreateMaterializedView, AlterMaterializedView, AnalyzeTable, Compact, Optimize>(
              statement.node),
      .all_or_nothing = insert == nullptr || insert->branches.size() == 1,
      .changes_rows = IsAnyOf<Insert, RowChange, Truncate>(statement.node)};
}

bool ChangesNoTable(const sql::Statement& statement) {
  const auto* create = std::get_if<CreateFunction>(&statement.node);
  const auto* drop = std::get_if<DropFunction>(&statement.node);
  return OnlyDescribes(statement) || (create != nullptr && create->temporary) ||
         (drop != nullptr && drop->temporary) ||
         IsAnyOf<QueryStatement, Explain, Use, Set, Reset, FileResources, JarResources,
                 ReloadFunctions, CreateMacro, DropMacro>(statement.node);
}

}  // namespace skep
