#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "types/type.h"
#include "types/value.h"

namespace skep {
class Kernel;
}

// The typed plan. Hive's meaning is settled here: columns are numbered, every conversion is an
// explicit call, and both sides of a comparison have one type. Nodes are immutable and shared.
namespace skep::plan {

struct Expression;
struct Node;
using ExpressionPtr = std::shared_ptr<const Expression>;
using NodePtr = std::shared_ptr<const Node>;

// Unique within one statement.
using ColumnId = uint32_t;

struct Column {
  ColumnId id = 0;
  Type type;
  std::string name;  // for EXPLAIN only
};

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kNullSafeEqual,
};

enum class ExpressionKind : uint8_t {
  kColumn,    // `column`, which may belong to an enclosing query
  kConstant,  // `value`
  kCall,      // `kernel` over the children
  kRetype,    // its child's value as it is, under another type with the same storage
  kField,     // field number `field` of its child
  kCompare,
  kAnd,
  kOr,
  kNot,
  kIsNull,
  kIn,    // the first child is among the others
  kCase,  // condition, result, ..., else
  kCoalesce,
  kScalarSubquery,
  kExists,
  kAnySubquery,  // `comparison` holds between its child and some row of `subquery`
};

struct Expression {
  ExpressionKind kind = ExpressionKind::kConstant;
  Type type;
  std::vector<ExpressionPtr> children;
  // A column's or function's name. With the children and the type, it identifies the kernel.
  std::string name;
  ColumnId column = 0;
  Value value;
  size_t field = 0;
  Comparison comparison = Comparison::kEqual;
  NodePtr subquery;

  std::shared_ptr<const Kernel> kernel;
  bool deterministic = true;
  bool propagates_null = false;
  bool may_fail = false;

  // Its nodes, with a shared child counted each time, as the engine will see them.
  size_t size = 1;

  bool IsConstant() const { return kind == ExpressionKind::kConstant; }
};

ExpressionPtr Reference(const Column& column);
ExpressionPtr Constant(Value value, Type type);

// Whether two expressions are written alike and so stand for the same thing in GROUP BY.
bool SameExpression(const Expression& left, const Expression& right);

// Equal for two constants of one type only if their values are identical, down to zero's sign.
std::string ConstantKey(const Expression& constant);

std::string ToString(const Expression& expression);

}  // namespace skep::plan
