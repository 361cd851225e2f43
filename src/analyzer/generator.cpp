// The two ways to make rows from a row: table-generating functions and scripts.
#include "analyzer/clauses.h"

namespace skep {
namespace {

Properties ScriptFormat(const std::optional<sql::RowFormat>& format, const Settings& settings) {
  // When lines are escaped, the byte 1 stands for the tabs between fields.
  const bool escapes = settings.GetBool("hive.transform.escape.input", false);
  Properties properties{{"serialization.format", escapes ? "1" : "9"}};
  if (!format) return properties;
  if (!format->serde.empty() && !format->serde.ends_with(".LazySimpleSerDe")) {
    throw Error(ErrorCode::kUnsupported, "TRANSFORM does not support the SerDe {}", format->serde)
        .At(format->position);
  }
  for (const auto& [key, value] : format->properties) properties[key] = value;
  return properties;
}

std::vector<plan::Column> NewColumns(Analysis& analysis, const Type& row,
                                     std::span<const sql::Identifier> names) {
  const auto fields = row.children();
  if (!names.empty() && names.size() != fields.size()) {
    throw Error(ErrorCode::kSemantic, "The function gives {} columns, but {} aliases name them",
                fields.size(), names.size())
        .At(names[0].position);
  }
  std::vector<plan::Column> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    columns.push_back(analysis.NewColumn(fields[i].type,
                                         names.empty() ? ToLower(fields[i].name) : names[i].name));
  }
  return columns;
}

}  // namespace

plan::NodePtr Generate(Analysis& analysis, plan::NodePtr input, const Typed& rows, bool outer,
                       std::span<const sql::Identifier> names) {
  const Type row_type = rows->type.child(0);
  const std::vector<plan::Column> generated = NewColumns(analysis, row_type, names);
  std::vector<plan::Column> columns = input->columns;
  plan::Project project{References(columns)};
  Typed array = rows;
  if (outer) {
    const std::string name = "rows";
    input = analysis.Extend(input, {rows}, std::span(&name, 1));
    const ExpressionBuilder& build = analysis.build();
    array = plan::Reference(input->columns.back());
    const Typed has_rows =
        build.Compare(plan::Comparison::kGreater, build.CallFunction("size", {array}),
                      ExpressionBuilder::Integer(0, TypeKind::kInt));
    array = build.Case({has_rows, array, plan::Constant(Value::Items({Value()}), rows->type)});
  }
  std::vector<plan::Column> unnested = input->columns;
  unnested.push_back(analysis.NewColumn(row_type, "row"));
  for (size_t i = 0; i < generated.size(); ++i) {
    project.expressions.push_back(ExpressionBuilder::FieldAt(plan::Reference(unnested.back()), i));
    columns.push_back(generated[i]);
  }
  return plan::MakeNode(std::move(project),
                        {plan::MakeNode(plan::Unnest{array}, {input}, std::move(unnested))},
                        std::move(columns));
}

plan::NodePtr GenerateByUser(Analysis& analysis, plan::NodePtr input, const Binding& binding,
                             const sql::SelectItem& item) {
  return plan::MakeNode(plan::Generate{item.expression->name, binding.generator},
                        {std::move(input)},
                        NewColumns(analysis, binding.result.child(0), item.aliases));
}

plan::NodePtr Transform(Analysis& analysis, plan::NodePtr input, const sql::Transform& transform) {
  analysis.environment.access.RequireAdministrator("run a script");
  for (const std::string& codec : {transform.record_writer, transform.record_reader}) {
    if (!codec.empty() && codec.find(".TextRecord") == std::string::npos) {
      throw Error(ErrorCode::kUnsupported, "TRANSFORM does not support {}", codec)
          .At(transform.position);
    }
  }
  plan::Script script{transform.script, analysis.environment.files,
                      ScriptFormat(transform.input_format, analysis.settings()),
                      ScriptFormat(transform.output_format, analysis.settings()), analysis.zone()};
  if (!transform.input_format) script.input_format["serialization.use.json.object"] = "true";
  std::vector<plan::Column> columns;
  for (const sql::TransformColumn& output : transform.outputs) {
    if (std::ranges::find(columns, output.name.name, &plan::Column::name) != columns.end()) {
      throw Error(ErrorCode::kDuplicateColumn, "Duplicate column name '{}'", output.name.name)
          .At(output.name.position);
    }
    columns.push_back(
        analysis.NewColumn(output.type.value_or(TypeKind::kString), output.name.name));
  }
  if (columns.empty()) {
    columns = {analysis.NewColumn(TypeKind::kString, "key"),
               analysis.NewColumn(TypeKind::kString, "value")};
    script.output_format["serialization.last.column.takes.rest"] = "true";
  }
  return plan::MakeNode(std::move(script), {std::move(input)}, std::move(columns));
}

}  // namespace skep
