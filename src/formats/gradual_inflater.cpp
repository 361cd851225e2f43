#include "formats/gradual_inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "formats/codec.h"

namespace skep {

GradualInflater::GradualInflater(PooledBytes input, size_t input_size, std::span<char> output)
    : input_(std::move(input)),
      output_(output),
      state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->next_in = reinterpret_cast<uint8_t*>(input_.get());
  state_->avail_in = static_cast<uint32_t>(input_size);
  state_->next_out = reinterpret_cast<uint8_t*>(output_.data());
}

GradualInflater::~GradualInflater() = default;

size_t GradualInflater::Reach(size_t size) {
  const auto filled = [&] { return reinterpret_cast<char*>(state_->next_out) - output_.data(); };
  const bool is_last_try = std::cmp_equal(filled(), output_.size());
  state_->avail_out = static_cast<uint32_t>(std::min(size, output_.size()) - filled());
  if (isal_inflate(state_.get()) != ISAL_DECOMP_OK ||
      (!HasEnded() && (state_->avail_out > 0 || is_last_try))) {
    ThrowDamagedBlock("zlib");
  }
  return filled();
}

bool GradualInflater::HasEnded() const { return state_->block_state == ISAL_BLOCK_FINISH; }

}  // namespace skep
