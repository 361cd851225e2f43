// UNIQUEJOIN [PRESERVE] t (keys), ...: a key's rows are kept if every table has some, or if a
// preserved one does. It is parsed as the ordinary joins that say so.
#include <algorithm>

#include "sql/grammar.h"

namespace skep::sql {
namespace {

struct Input {
  bool preserved = false;
  TableRelation table;
  std::vector<ExpressionPtr> keys;
};

class Joiner {
 public:
  explicit Joiner(Cursor& in) : in_(in), position_(in.position()) {}

  RelationPtr Join(const std::vector<Input>& inputs) {
    const bool preserves = std::ranges::any_of(inputs, &Input::preserved);
    RelationPtr joined;
    std::vector<std::vector<ExpressionPtr>> earlier_keys(inputs[0].keys.size());
    // A row that has nothing from the other tables is from a preserved one, whatever its key.
    std::vector<ExpressionPtr> others_absent;
    std::vector<ExpressionPtr> reasons_to_keep;
    for (const Input& input : inputs) {
      std::vector<ExpressionPtr> matches;
      for (size_t i = 0; i < input.keys.size(); ++i) {
        if (joined)
          matches.push_back(Call("=", {Call("coalesce", earlier_keys[i]), input.keys[i]}));
        earlier_keys[i].push_back(input.keys[i]);
      }
      const RelationPtr rows = input.preserved ? Make(input.table) : WithoutNullKeys(input);
      const JoinKind kind = preserves ? JoinKind::kFull : JoinKind::kInner;
      joined = joined ? Make(JoinRelation{kind, joined, rows, All(matches)}) : rows;
      (input.preserved ? reasons_to_keep : others_absent)
          .push_back(Call(input.preserved ? "isnotnull" : "isnull", {input.keys[0]}));
    }
    if (!preserves || others_absent.empty()) return joined;
    reasons_to_keep.push_back(All(std::move(others_absent)));
    const RelationPtr one_row = Subquery({.items = {{True()}}}, "_unique_join");
    return Make(
        JoinRelation{JoinKind::kLeftSemi, joined, one_row, Call("or", std::move(reasons_to_keep))});
  }

 private:
  ExpressionPtr True() const { return MakeLiteral(position_, LiteralKind::kBoolean, "true"); }

  ExpressionPtr Call(std::string name, std::vector<ExpressionPtr> arguments) {
    return MakeCall(in_, position_, std::move(name), std::move(arguments));
  }

  ExpressionPtr All(std::vector<ExpressionPtr> conditions) {
    conditions.push_back(True());
    return Call("and", std::move(conditions));
  }

  RelationPtr Make(decltype(Relation::node) node) {
    return MakeRelation(in_, position_, std::move(node));
  }

  RelationPtr Subquery(Select select, std::string alias) {
    return Make(SubqueryRelation{
        std::make_shared<const Query>(Query{.position = position_, .body = std::move(select)}),
        std::move(alias)});
  }

  RelationPtr WithoutNullKeys(const Input& input) {
    std::vector<ExpressionPtr> tests;
    tests.reserve(input.keys.size());
    for (const ExpressionPtr& key : input.keys) tests.push_back(Call("isnotnull", {key}));
    return Subquery({.items = {{Finish(in_, {.kind = ExpressionKind::kStar})}},
                     .from = Make(input.table),
                     .where = All(std::move(tests))},
                    input.table.alias.empty() ? input.table.name.name : input.table.alias);
  }

  Cursor& in_;
  SourcePosition position_;
};

}  // namespace

RelationPtr ReadUniqueJoin(Cursor& in) {
  Joiner joiner(in);
  std::vector<Input> inputs;
  do {
    Input input{.preserved = in.Accept("PRESERVE"), .table = {.name = ReadTableName(in)}};
    if (const auto alias = AcceptAlias(in)) input.table.alias = alias->name;
    input.keys = in.ListInParentheses(ReadExpression);
    if (!inputs.empty() && input.keys.size() != inputs[0].keys.size()) {
      throw Error(ErrorCode::kSemantic, "The tables of a UNIQUEJOIN need equally many keys")
          .At(input.table.name.position);
    }
    inputs.push_back(std::move(input));
  } while (in.Accept(","));
  return joiner.Join(inputs);
}

}  // namespace skep::sql
