#include "functions/text/like_kernel.h"

#include "functions/nested/vectors.h"
#include "functions/text/like_pattern.h"
#include "types/find_bytes.h"
#include "vector/per_row.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::string_t;

// Parquet has a length between texts. So few bytes lie in the memory of one neighbour or the other.
constexpr uintptr_t kMostGap = 4;
// A shorter one is found in most texts.
constexpr size_t kLeastNeedle = 3;

const char* EndOf(const string_t& text) { return text.GetData() + text.GetSize(); }

bool Follows(const string_t& text, const string_t& before) {
  return !text.IsInlined() && !before.IsInlined() &&
         std::bit_cast<uintptr_t>(text.GetData()) - std::bit_cast<uintptr_t>(EndOf(before)) <=
             kMostGap;
}

// A scan's texts mostly lie one after another. One search through all of them spares the start of
// a search for each, and only those that it stops in are tried.
void MatchAdjacent(const LikePattern& pattern, std::span<const string_t> texts, bool* matches) {
  const std::string_view all(texts.front().GetData(), EndOf(texts.back()));
  const std::string_view needle = pattern.InnerLiteral();
  for (size_t at = 0, row = 0; (at = FindBytes(all, needle, at)) != std::string_view::npos;) {
    while (EndOf(texts[row]) < all.data() + at + needle.size()) ++row;
    matches[row] = pattern.Matches(View(texts[row]));
    at = EndOf(texts[row]) - all.data();
  }
}

void MatchFlat(const LikePattern& pattern, const Vector& values, idx_t rows, Vector& result) {
  const string_t* const texts = FlatVector::GetData<string_t>(values);
  const duckdb::ValidityMask& valid = FlatVector::Validity(values);
  bool* const matches = RowsOf<bool>(result, rows);
  std::fill_n(matches, rows, false);
  for (idx_t first = 0, end = 1; first < rows; first = end++) {
    if (!valid.RowIsValid(first)) {
      SetNull(result, first);
      continue;
    }
    while (end < rows && valid.RowIsValid(end) && Follows(texts[end], texts[end - 1])) ++end;
    if (end - first == 1) {
      matches[first] = pattern.Matches(View(texts[first]));
    } else {
      MatchAdjacent(pattern, {texts + first, texts + end}, matches + first);
    }
  }
}

}  // namespace

KernelPtr LikeKernel(std::string_view text) {
  const LikePattern pattern(text);
  KernelPtr by_row = PerRow([pattern](std::string_view row) { return pattern.Matches(row); });
  if (pattern.InnerLiteral().size() < kLeastNeedle) return by_row;
  return MakeKernel(
      [pattern, by_row, each = Kernel::Body()](DataChunk& arguments, Vector& result) mutable {
        const Vector& values = arguments.data[0];
        if (values.GetVectorType() == duckdb::VectorType::FLAT_VECTOR) {
          return MatchFlat(pattern, values, arguments.size(), result);
        }
        if (!each) each = by_row->Instantiate();
        each(arguments, result);
      });
}

}  // namespace skep
