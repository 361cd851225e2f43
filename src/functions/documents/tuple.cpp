#include "functions/documents/tuple.h"

#include <deque>

#include "functions/argument_kinds.h"

namespace skep {

Binding BindTuple(const Call& call, TupleReader read) {
  std::vector<Type> types = ExpectTexts(call, 2, kAnyCount);
  const size_t width = types.size() - 1;
  std::vector<Field> fields;
  fields.reserve(width);
  for (size_t i = 0; i < width; ++i) fields.push_back({fmt::format("c{}", i), kString});

  auto body = [read = std::move(read), width](DataChunk& arguments, Vector& result) {
    const std::deque<Texts> inputs(arguments.data.begin(), arguments.data.end());
    std::vector<TextColumn> columns(width);
    std::vector<std::optional<std::string_view>> names(width);
    for (idx_t row = 0; row < arguments.size(); ++row) {
      for (size_t i = 0; i < width; ++i) names[i] = inputs[i + 1][row];
      if (const auto document = inputs[0][row]; document && read(*document, names, columns))
        continue;
      for (TextColumn& column : columns) column.AddOrNull(std::nullopt);
    }
    std::vector<const Vector*> finished;
    finished.reserve(width);
    for (TextColumn& column : columns) finished.push_back(&column.Finish());
    SetEqualRanges(arguments.size(), 1, result);
    SetElements(result, ElementStructs(result, finished, arguments.size()));
  };
  return SeesNulls(std::move(types), Type::Array(Type::Struct(std::move(fields))),
                   MakeKernel(std::move(body)));
}

}  // namespace skep
