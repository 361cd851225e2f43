// Functions that turn nested values into rows. Each gives an array of structs, one per row.

#include <deque>

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"

namespace skep {
namespace {

Type TableOf(std::vector<Field> columns) { return Type::Array(Type::Struct(std::move(columns))); }

void ExplodeArrays(DataChunk& arguments, Vector& result) {
  const Vector& elements = ElementsOf(arguments.data[0]);
  CopyRanges(arguments.data[0], arguments.size(), result);
  SetElements(result, ElementStructs(result, {&elements}, elements.size()));
}

void ExplodeMaps(DataChunk& arguments, Vector& result) {
  const Vector& entries = ElementsOf(arguments.data[0]);
  CopyRanges(arguments.data[0], arguments.size(), result);
  SetElements(result,
              ElementStructs(result, {&FieldOf(entries, 0), &FieldOf(entries, 1)}, entries.size()));
}

Binding BindExplode(const Call& call) {
  ExpectCount(call, 1);
  const Type& type = call.arguments[0].type;
  if (type.Is(kArray)) {
    return SeesNulls({}, TableOf({{"col", type.child(0)}}), MakeKernel(ExplodeArrays));
  }
  if (!type.Is(kMap)) RejectArgument(call, 0, "an array or a map");
  return SeesNulls({}, TableOf({{"key", type.child(0)}, {"value", type.child(1)}}),
                   MakeKernel(ExplodeMaps));
}

void ExplodeWithPositions(DataChunk& arguments, Vector& result) {
  const Lists lists(arguments.data[0]);
  ListPicker picker(result, arguments.size());
  std::vector<int32_t> numbers;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    if (const list_entry_t* list = lists[row]) {
      picker.AddAll(*list);
      for (idx_t i = 0; i < list->length; ++i) numbers.push_back(static_cast<int32_t>(i));
    }
    picker.EndRow();
  }
  const Vector positions = IntVector(numbers);
  const Vector values = Gather(ElementsOf(arguments.data[0]), picker.picks());
  SetElements(result, ElementStructs(result, {&positions, &values}, numbers.size()));
}

Binding BindPosExplode(const Call& call) {
  ExpectCount(call, 1);
  return SeesNulls({}, TableOf({{"pos", kInt}, {"val", ExpectKind(call, 0, kArray).child(0)}}),
                   MakeKernel(ExplodeWithPositions));
}

Binding BindInline(const Call& call) {
  ExpectCount(call, 1);
  const Type& type = call.arguments[0].type;
  if (!type.Is(kArray) || !type.child(0).Is(kStruct)) {
    RejectArgument(call, 0, "an array of structs");
  }
  return SeesNulls({}, type, nullptr);
}

Binding BindStack(const Call& call) {
  constexpr int64_t kMaxRows = 65'536;
  ExpectCount(call, 2, kAnyCount);
  const Value wanted = ExpectConstant(call, 0, ExpectKind(call, 0, kInt));
  if (wanted.IsNull() || wanted.integer() < 1 || wanted.integer() > kMaxRows) {
    RejectArgument(call, 0, fmt::format("a number of rows from 1 to {}", kMaxRows));
  }
  const auto height = static_cast<size_t>(wanted.integer());
  const size_t width = (call.arguments.size() - 2) / height + 1;

  std::vector<Field> columns(width);
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    Type& column = columns[(i - 1) % width].type;
    const Type& given = call.arguments[i].type;
    if (column.Is(kVoid)) column = given;
    if (given != column && !given.Is(kVoid)) {
      RejectArgument(call, i, fmt::format("of type {}, like the value above it", column));
    }
  }
  for (size_t i = 0; i < width; ++i) columns[i].name = fmt::format("col{}", i);
  std::vector<Type> types = {kInt};
  for (size_t i = 1; i < call.arguments.size(); ++i) types.push_back(columns[(i - 1) % width].type);

  const auto stack = [height, width](DataChunk& arguments, Vector& result) {
    std::deque<Vector> stacked;
    std::vector<const Vector*> fields;
    for (size_t column = 0; column < width; ++column) {
      std::vector<const Vector*> cells;
      for (size_t i = column + 1; i < arguments.ColumnCount(); i += width) {
        cells.push_back(&arguments.data[i]);
      }
      fields.push_back(&stacked.emplace_back(Interleave(cells, height)));
    }
    SetEqualRanges(arguments.size(), height, result);
    SetElements(result, ElementStructs(result, fields, arguments.size() * height));
  };
  return SeesNulls(std::move(types), TableOf(std::move(columns)), MakeKernel(stack));
}

void Replicate(DataChunk& arguments, Vector& result) {
  constexpr int64_t kMaxRowsPerBatch = int64_t{1} << 26;
  const Cells<int64_t> counts(arguments.data[0]);
  ListPicker picker(result, arguments.size());
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const int64_t copies = counts[row] != nullptr ? *counts[row] : 0;
    if (copies > kMaxRowsPerBatch - std::ssize(picker.picks())) {
      throw Error(ErrorCode::kLimitExceeded,
                  "replicate_rows would make more than {} rows from one batch", kMaxRowsPerBatch);
    }
    for (int64_t i = 0; i < copies; ++i) picker.Add(row);
    picker.EndRow();
  }
  std::vector<const Vector*> fields;
  for (const Vector& argument : arguments.data) fields.push_back(&argument);
  picker.Finish(ElementStructs(result, fields, arguments.size()));
}

Binding BindReplicateRows(const Call& call) {
  ExpectCount(call, 2, kAnyCount);
  ExpectKind(call, 0, kBigInt);
  std::vector<Field> columns;
  columns.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) {
    columns.push_back({fmt::format("col{}", columns.size()), argument.type});
  }
  return {.result = TableOf(std::move(columns)), .kernel = MakeKernel(Replicate)};
}

}  // namespace

void AddTableFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "explode",
       .kind = FunctionKind::kTableGenerating,
       .signature = "explode(collection)",
       .doc = "A row for each element of an array (col) or each entry of a map (key, value).",
       .examples = {{"explode(array(7, 8))", "7\n8"}, {"explode(map('a', 1))", "a\t1"}},
       .bind = BindExplode});
  functions.push_back(
      {.name = "posexplode",
       .kind = FunctionKind::kTableGenerating,
       .signature = "posexplode(array)",
       .doc = "A row for each element of an array, with its position from 0 (pos, val).",
       .examples = {{"posexplode(array('a', 'b'))", "0\ta\n1\tb"}},
       .bind = BindPosExplode});
  functions.push_back(
      {.name = "inline",
       .kind = FunctionKind::kTableGenerating,
       .signature = "inline(array)",
       .doc = "A row for each struct in an array, with a column for each field.",
       .examples = {{"inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"}},
       .bind = BindInline});
  functions.push_back(
      {.name = "stack",
       .kind = FunctionKind::kTableGenerating,
       .signature = "stack(n, value, ...)",
       .doc = "Deals the values into `n` rows (col0, col1, ...), and fills the rest with NULLs.",
       .examples = {{"stack(2, 'a', 1, 'b')", "a\t1\nb\tNULL"}},
       .bind = BindStack});
  functions.push_back({.name = "replicate_rows",
                       .kind = FunctionKind::kTableGenerating,
                       .signature = "replicate_rows(n, value, ...)",
                       .doc = "`n` copies of a row that holds all the arguments. `n` is a BIGINT.",
                       .examples = {{"replicate_rows(2L, 'a')", "2\ta\n2\ta"}},
                       .bind = BindReplicateRows});
}

}  // namespace skep
