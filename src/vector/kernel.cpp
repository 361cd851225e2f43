#include "vector/kernel.h"

#include "vector/per_row.h"

namespace skep {
namespace {

class CopiedKernel final : public Kernel {
 public:
  explicit CopiedKernel(Body body) : body_(std::move(body)) {}
  Body Instantiate() const override { return body_; }

 private:
  Body body_;
};

}  // namespace

KernelPtr MakeKernel(Kernel::Body body) { return std::make_shared<CopiedKernel>(std::move(body)); }

KernelPtr PerValueRow(std::vector<Type> arguments, Type result, ValueRowFunction function) {
  return MakeKernel([types = std::move(arguments), result_type = std::move(result),
                     function = std::move(function)](DataChunk& chunk, Vector& out) {
    const idx_t count = chunk.size();
    std::vector<Row> columns(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      const bool is_constant = chunk.data[i].GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
      ReadValues(chunk.data[i], types[i], is_constant ? 1 : count, columns[i]);
    }
    Row values(types.size());
    for (idx_t row = 0; row < count; ++row) {
      for (size_t i = 0; i < types.size(); ++i) {
        if (row < columns[i].size()) values[i] = std::move(columns[i][row]);
      }
      WriteValue(function(values), result_type, row, out);
    }
    duckdb::FlatVector::SetSize(out, count);
  });
}

}  // namespace skep
