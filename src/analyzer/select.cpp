#include <algorithm>
#include <cctype>
#include <charconv>

#include "analyzer/clauses.h"
#include "analyzer/grouping.h"
#include "analyzer/literals.h"
#include "analyzer/view_text.h"
#include "analyzer/windows.h"
#include "types/number_text.h"

namespace skep {
namespace {

using Kind = sql::ExpressionKind;

struct Item {
  Typed value;
  std::string name;
  std::string label;
};

bool IsFunctionCall(const sql::Expression& expression) {
  constexpr std::string_view kOperators[] = {"and", "div", "index",    "like", "negative",
                                             "not", "or",  "positive", "rlike"};
  return expression.kind == Kind::kCall &&
         std::isalpha(static_cast<unsigned char>(expression.name[0])) != 0 &&
         std::ranges::count(kOperators, expression.name) == 0;
}

// Its names and literals, with an underscore after each run of letters and digits.
void AppendWords(const sql::Expression& expression, std::string& words) {
  const auto append = [&](const std::string& text) {
    for (const char c : text + "_") {
      if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
        words += c;
      } else if (!words.empty() && !words.ends_with('_')) {
        words += '_';
      }
    }
  };
  if (expression.kind == Kind::kCall) append(expression.name);
  for (const sql::ExpressionPtr& child : expression.children) AppendWords(*child, words);
  append(expression.text);
  if (!expression.window) return;
  for (const sql::ExpressionPtr& key : expression.window->partition_by) AppendWords(*key, words);
  for (const sql::SortKey& key : expression.window->order_by) AppendWords(*key.expression, words);
}

// Analyses the clauses of one SELECT over its input rows, and then stacks their operators.
class SelectAnalyzer {
 public:
  SelectAnalyzer(Analysis& analysis, const sql::Select& select, Source from, Scope* outer)
      : analysis_(analysis),
        select_(select),
        plan_(std::move(from.plan)),
        scope_(std::move(from.columns), outer),
        grouping_(analysis, scope_),
        windows_(analysis, select.windows, [this](const std::string& name) {
          return select_.group_by ? KeyOrAlias(name) : nullptr;
        }) {}

  // Without `ordering`, the SELECT's rows are neither sorted nor limited.
  Block Analyze(const sql::Query* ordering, const InsertSlots* slots) {
    if (const auto* project = std::get_if<plan::Project>(&plan_->op)) {
      for (size_t i = 0; i < plan_->columns.size(); ++i) {
        Pin(plan_->columns[i].id, plan_->columns[i].type, project->expressions[i]);
      }
    }
    if (select_.where) {
      const Typed condition = In({.name = "WHERE"}).Condition(*select_.where);
      plan_ = analysis_.Filter(plan_, condition);
      PinColumns(*condition);
    }
    if (select_.group_by) {
      grouping_.SetKeys(*select_.group_by,
                        [&](const sql::Expression& key) { return GroupKey(key); });
    }
    scope_.TakeCorrelated();
    AddItems(slots);
    const Typed having = select_.having ? Having() : nullptr;
    const Typed qualify = select_.qualify ? Qualify() : nullptr;
    std::vector<plan::SortKey> keys;
    if (ordering != nullptr) keys = SortKeys(*ordering);

    const auto rewrite = [&](const Typed& expression) { return grouping_.Rewrite(expression); };
    if (grouping_.IsActive()) {
      for (const plan::Column& column : scope_.TakeCorrelated()) grouping_.CheckGrouped(column);
      plan_ = grouping_.Apply(plan_);
    } else if (having) {
      throw Error(ErrorCode::kSemantic, "HAVING needs GROUP BY or an aggregate")
          .At(select_.having->position);
    }
    if (having) plan_ = analysis_.Filter(plan_, rewrite(having));
    if (!windows_.IsEmpty()) plan_ = windows_.Apply(plan_, rewrite);
    if (qualify) plan_ = analysis_.Filter(plan_, rewrite(qualify));
    for (Item& item : items_) item.value = rewrite(item.value);
    for (plan::SortKey& key : keys) key.expression = rewrite(key.expression);
    return Finish(std::move(keys), ordering);
  }

  const std::optional<Binding>& user_generator() const { return user_generator_; }

 private:
  ExpressionAnalyzer In(Clause clause) { return {analysis_, scope_, std::move(clause)}; }

  void PinColumns(const plan::Expression& condition) {
    using enum plan::ExpressionKind;
    if (condition.kind == kAnd) {
      for (const Typed& term : condition.children) PinColumns(*term);
    }
    if (condition.kind != kCompare || condition.comparison != plan::Comparison::kEqual) return;
    const bool is_flipped = condition.children[0]->IsConstant();
    const Typed& constant = condition.children[is_flipped ? 0 : 1];
    Typed column = condition.children[is_flipped ? 1 : 0];
    if (column->kind == kRetype) column = column->children[0];
    if (column->kind == kColumn) Pin(column->column, column->type, constant);
  }

  void Pin(plan::ColumnId column, const Type& type, const Typed& value) {
    // A rollup would make the column NULL again.
    if (!select_.group_by && value->IsConstant() && !value->value.IsNull() &&
        (type.IsInteger() || type.Is(TypeKind::kDecimal) || type.IsText())) {
      scope_.pinned[column] = AsComputed(analysis_.build().Cast(value, type), "pinned");
    }
  }

  // The position that a bare integer names, when the setting lets it.
  std::optional<size_t> Position(const sql::Expression& expression, std::string_view setting,
                                 bool by_default, size_t count) const {
    if (expression.kind != Kind::kLiteral || expression.literal != sql::LiteralKind::kInteger ||
        !(analysis_.settings().GetBool(setting, by_default) ||
          analysis_.settings().GetBool("hive.groupby.orderby.position.alias", false))) {
      return std::nullopt;
    }
    size_t position = 0;
    std::from_chars(expression.text.data(), std::to_address(expression.text.end()), position);
    if (position < 1 || position > count) {
      throw Error(ErrorCode::kSemantic, "Position {} is not in the select list, which has {} items",
                  expression.text, count)
          .At(expression.position);
    }
    return position - 1;
  }

  Typed GroupKey(const sql::Expression& key) {
    const auto position = Position(key, "hive.groupby.position.alias", false, select_.items.size());
    return In({.name = "GROUP BY"}).Analyze(position ? *select_.items[*position].expression : key);
  }

  // With hive.support.quoted.identifiers=none, a back-quoted name is a regular expression.
  bool AddMatchingColumns(const sql::Expression& pattern, ExpressionAnalyzer& analyzer) {
    const bool qualified = pattern.kind == Kind::kField &&
                           pattern.children[0]->kind == Kind::kName &&
                           scope_.HasTable(pattern.children[0]->name);
    if (!pattern.quoted || (pattern.kind != Kind::kName && !qualified) ||
        analysis_.settings().GetString("hive.support.quoted.identifiers", "column") != "none") {
      return false;
    }
    std::vector<NamedColumn> matching;
    const Typed regex = ExpressionBuilder::String("(?i)^(?:" + pattern.text + ")$");
    for (const NamedColumn& named : analyzer.Star(
             {.position = pattern.position, .name = qualified ? pattern.children[0]->name : ""})) {
      const Typed matches = analysis_.build().CallFunction(
          "rlike", {ExpressionBuilder::String(named.column.name), regex});
      if (matches->IsConstant() && matches->value == Value::Boolean(true))
        matching.push_back(named);
    }
    AddColumns(pattern, matching);
    return !matching.empty();
  }

  // The items are a built-in's array of rows, or the arguments of a user's function.
  void AddGenerator(const sql::Expression& call, ExpressionAnalyzer& analyzer) {
    if (analysis_.FindUserFunction(call) == nullptr) {
      items_.push_back({analyzer.Generator(call), call.name});
      return;
    }
    const TypedList arguments = analyzer.ArgumentsOf(call);
    user_generator_ = analyzer.BindUserGenerator(call, arguments);
    for (const Typed& argument : arguments) items_.push_back({argument, "argument"});
  }

  void AddColumns(const sql::Expression& written, const std::vector<NamedColumn>& columns) {
    if (ViewText* text = analysis_.TextToExpand()) text->ListColumns(written, columns, scope_);
    for (const NamedColumn& named : columns) {
      const std::string& name = named.column.name;
      items_.push_back({plan::Reference(named.column), name,
                        named.table.empty() ? name : named.table + "." + name});
    }
  }

  // The name of the next item, which has none. Those within a view do not depend on the session.
  std::string GenerateName(const sql::Expression& expression) const {
    constexpr size_t kLongestPrefix = 20;
    std::string prefix = "_c";
    if (analysis_.expanding.empty() && analysis_.view_text == nullptr) {
      const Settings& settings = analysis_.settings();
      prefix = settings.GetString("hive.autogen.columnalias.prefix.label", prefix);
      if (settings.GetBool("hive.autogen.columnalias.prefix.includefuncname", false) &&
          (expression.kind == Kind::kCast || IsFunctionCall(expression))) {
        std::string words;
        AppendWords(expression, words);
        if (words.ends_with('_')) words.pop_back();
        prefix = words.substr(0, kLongestPrefix) + "_";
      }
    }
    return ToLower(prefix) + std::to_string(items_.size());
  }

  // Whether Hive gives this name to an item that has none. A column then keeps its own instead.
  bool IsGeneratedName(const std::string& name) const {
    const std::optional<int64_t> position =
        name.starts_with("_c") ? ParseInteger(name.substr(2)) : std::nullopt;
    if (!position || *position < 0 || *position >= std::ssize(select_.items)) return false;
    const sql::SelectItem& item = select_.items[*position];
    const Kind kind = item.expression->kind;
    return item.aliases.empty() && kind != Kind::kName && kind != Kind::kField &&
           kind != Kind::kStar;
  }

  void AddItems(const InsertSlots* slots) {
    ExpressionAnalyzer analyzer = In(
        {"SELECT", &grouping_, &windows_, [&](const std::string& name) { return KeyNamed(name); }});
    if (select_.transform) {
      for (const sql::ExpressionPtr& input : select_.transform->inputs) {
        if (input->kind != Kind::kStar) {
          items_.push_back({analyzer.Analyze(*input)});
          continue;
        }
        AddColumns(*input, analyzer.Star(*input));
      }
    }
    for (const sql::SelectItem& item : select_.items) {
      const sql::Expression& expression = *item.expression;
      if (select_.items.size() == 1 && ExpressionAnalyzer::IsGenerator(analysis_, expression)) {
        AddGenerator(expression, analyzer);
        continue;
      }
      if (item.aliases.size() > 1) {
        throw Error(ErrorCode::kSemantic, "Only a table-generating function takes several aliases")
            .At(item.aliases[1].position);
      }
      if (expression.kind == Kind::kStar) {
        AddColumns(expression, analyzer.Star(expression));
        continue;
      }
      if (item.aliases.empty() && AddMatchingColumns(expression, analyzer)) continue;
      const bool named = expression.kind == Kind::kName || expression.kind == Kind::kField;
      std::string name = named ? expression.name : GenerateName(expression);
      if (!item.aliases.empty() && !(named && IsGeneratedName(item.aliases[0].name))) {
        name = item.aliases[0].name;
      }
      const bool by_default = expression.kind == Kind::kDefault && slots != nullptr &&
                              items_.size() < slots->types.size();
      items_.push_back(
          {by_default ? slots->default_of(items_.size()) : analyzer.Analyze(expression), name,
           name});
    }
  }

  Typed Aliased(const std::string& name) const {
    Typed found;
    for (const Item& item : items_) {
      if (item.name != name) continue;
      if (found && !plan::SameExpression(*found, *item.value)) {
        throw Error(ErrorCode::kAmbiguousColumn, "Several items of the select list are named '{}'",
                    name);
      }
      found = item.value;
    }
    return found;
  }

  // The one GROUP BY key of that name, which settles a name that several tables have.
  Typed KeyNamed(const std::string& name) const {
    Typed found;
    if (!select_.group_by) return found;
    for (const NamedColumn& named : scope_.columns()) {
      if (named.column.name != name || !grouping_.HasKey(*plan::Reference(named.column))) continue;
      if (found) return nullptr;
      found = plan::Reference(named.column);
    }
    return found;
  }

  // What a bare name means once the rows are grouped.
  Typed KeyOrAlias(const std::string& name) const {
    const Typed key = KeyNamed(name);
    return key ? key : Aliased(name);
  }

  Typed Having() {
    const Override visible(scope_.having, &grouping_);
    Typed condition = In({"HAVING", &grouping_, nullptr,
                          [&](const std::string& name) { return KeyOrAlias(name); }})
                          .Condition(*select_.having);
    windows_.CheckUnusedBy(*condition, "HAVING");
    return condition;
  }

  Typed Qualify() {
    const auto alias = [&](const std::string& name) {
      return scope_.Find("", "", name, select_.qualify->position) != nullptr ? nullptr
                                                                             : Aliased(name);
    };
    return In({"QUALIFY", &grouping_, &windows_, alias}).Condition(*select_.qualify);
  }

  // One process is one reducer, so SORT BY orders all rows and DISTRIBUTE BY moves none.
  std::vector<plan::SortKey> SortKeys(const sql::Query& query) {
    ExpressionAnalyzer analyzer = In({"ORDER BY", &grouping_, &windows_,
                                      [&](const std::string& name) { return Aliased(name); }});
    const int sorts = int{!query.order_by.empty()} + int{!query.sort_by.empty()};
    if (sorts + int{!query.cluster_by.empty()} > 1 ||
        (!query.cluster_by.empty() && !query.distribute_by.empty())) {
      throw Error(ErrorCode::kSemantic,
                  "ORDER BY, SORT BY and CLUSTER BY exclude each other, and CLUSTER BY excludes "
                  "DISTRIBUTE BY")
          .At(query.position);
    }
    analyzer.Analyze(query.distribute_by);
    std::vector<sql::SortKey> written = query.order_by.empty() ? query.sort_by : query.order_by;
    for (const sql::ExpressionPtr& key : query.cluster_by) written.push_back({key});
    std::vector<plan::SortKey> keys;
    for (const sql::SortKey& key : written) {
      const auto position =
          Position(*key.expression, "hive.orderby.position.alias", true, items_.size());
      const Typed value = position ? items_[*position].value : analyzer.Analyze(*key.expression);
      if (!value->IsConstant()) keys.push_back(analysis_.SortKey(value, key));
    }
    return keys;
  }

  Block Finish(std::vector<plan::SortKey> keys, const sql::Query* ordering) {
    Block block;
    plan::Project project{.distributed = ordering != nullptr && !ordering->distribute_by.empty()};
    std::vector<plan::Column> columns;
    std::vector<std::string> names;
    Substitution outputs;
    const auto add_output = [&](const Typed& value, const std::string& name) {
      project.expressions.push_back(value);
      columns.push_back(analysis_.NewColumn(value->type, name));
      Typed reference = plan::Reference(columns.back());
      if (!keys.empty()) outputs.Add(value, reference);
      return reference;
    };
    for (const Item& item : items_) {
      add_output(item.value, item.name);
      names.push_back(item.name);
      block.labels.push_back(item.label);
    }
    // A key that needs more than the outputs is computed beside them, and dropped after the sort.
    for (plan::SortKey& key : keys) {
      bool needs_more = HasSubquery(*key.expression);
      const Typed over_outputs = outputs.Apply(key.expression, [&](const Typed& column) {
        needs_more = true;
        return column;
      });
      if (Typed output = outputs.Find(*key.expression)) {
        key.expression = std::move(output);
      } else if (!needs_more) {
        key.expression = over_outputs;
      } else if (select_.distinct) {
        throw Error(ErrorCode::kColumnNotFound,
                    "With SELECT DISTINCT, the sort key '{}' must be in the select list",
                    plan::ToString(*key.expression));
      } else {
        key.expression = add_output(key.expression, plan::ToString(*key.expression));
      }
    }
    plan_ = analysis_.DrawOnce(plan_, project.expressions);
    plan::NodePtr plan = plan::MakeNode(std::move(project), {plan_}, columns);
    if (select_.distinct) {
      plan = plan::MakeNode(plan::Aggregate{.keys = References(columns)}, {plan}, columns);
    }
    if (ordering != nullptr && (!keys.empty() || ordering->limit)) {
      plan = plan::MakeNode(plan::Sort{std::move(keys), ordering->limit, ordering->offset}, {plan},
                            columns);
    }
    if (columns.size() > names.size()) {
      plan = analysis_.Project(plan, References(std::span(columns).first(names.size())), names);
    }
    block.plan = std::move(plan);
    return block;
  }

  static bool HasSubquery(const plan::Expression& expression) {
    return expression.subquery || std::ranges::any_of(expression.children, [](auto& child) {
             return HasSubquery(*child);
           });
  }

  Analysis& analysis_;
  const sql::Select& select_;
  plan::NodePtr plan_;
  Scope scope_;
  Grouping grouping_;
  Windows windows_;
  std::vector<Item> items_;
  std::optional<Binding> user_generator_;
};

}  // namespace

Block AnalyzeSelect(Analysis& analysis, const sql::Query& query, const sql::Select& select,
                    Source from, Scope* outer, const InsertSlots* slots) {
  SelectAnalyzer analyzer(analysis, select, std::move(from), outer);
  const bool generates = select.items.size() == 1 &&
                         ExpressionAnalyzer::IsGenerator(analysis, *select.items[0].expression);
  if (!generates && !select.transform) return analyzer.Analyze(&query, slots);

  plan::NodePtr rows = analyzer.Analyze(nullptr, nullptr).plan;
  if (select.transform)
    return OrderOutputs(analysis, query, Transform(analysis, rows, *select.transform));
  if (const std::optional<Binding>& binding = analyzer.user_generator()) {
    return OrderOutputs(analysis, query, GenerateByUser(analysis, rows, *binding, select.items[0]));
  }
  rows =
      Generate(analysis, rows, plan::Reference(rows->columns[0]), false, select.items[0].aliases);
  const auto generated = std::span(rows->columns).subspan(1);
  std::vector<std::string> names;
  for (const plan::Column& column : generated) names.push_back(column.name);
  return OrderOutputs(analysis, query, analysis.Project(rows, References(generated), names));
}

Block OrderOutputs(Analysis& analysis, const sql::Query& query, plan::NodePtr rows) {
  const sql::Select everything{
      .items = {{std::make_shared<sql::Expression>(sql::Expression{.kind = Kind::kStar})}}};
  return SelectAnalyzer(analysis, everything, Name(std::move(rows), "", {}), nullptr)
      .Analyze(&query, nullptr);
}

}  // namespace skep
