#pragma once

#include <memory>
#include <span>

#include "common/pooled_bytes.h"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's

namespace skep {

// Inflates a raw deflate block only as far as it is wanted. Decompress is faster for all of one.
class GradualInflater {
 public:
  // `output` must outlive it.
  GradualInflater(PooledBytes input, size_t input_size, std::span<char> output);
  ~GradualInflater();

  // Returns how much of the output is filled: at least `size`, unless the block ends before that.
  // Throws kCorruptFile if the block is bad that far, or does not fit in the output.
  size_t Reach(size_t size);
  bool HasEnded() const;

 private:
  PooledBytes input_;
  size_t input_size_;
  size_t given_ = 0;
  std::span<char> output_;
  std::unique_ptr<inflate_state> state_;
};

}  // namespace skep
