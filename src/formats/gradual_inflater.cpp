#include "formats/gradual_inflater.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "formats/codec.h"

namespace skep {

GradualInflater::GradualInflater(PooledBytes input, size_t input_size, std::span<char> output)
    : input_(std::move(input)),
      input_size_(input_size),
      output_(output),
      state_(std::make_unique_for_overwrite<inflate_state>()) {
  isal_inflate_init(state_.get());
  state_->next_in = reinterpret_cast<uint8_t*>(input_.get());
  state_->next_out = reinterpret_cast<uint8_t*>(output_.data());
  state_->avail_out = static_cast<uint32_t>(output_.size());
}

GradualInflater::~GradualInflater() = default;

// ISA-L decodes up to 64 KiB more than it is asked for, so its input is what is held back.
size_t GradualInflater::Reach(size_t size) {
  constexpr size_t kLeastInput = 1024;
  size_t filled = state_->total_out;
  do {
    const size_t before = filled;
    const size_t likely = (size - filled) * input_size_ / output_.size();
    const size_t more = std::min(std::max(likely, kLeastInput), input_size_ - given_);
    given_ += more;
    state_->avail_in += static_cast<uint32_t>(more);
    const bool is_bad = isal_inflate(state_.get()) != ISAL_DECOMP_OK;
    filled = state_->total_out;
    if (is_bad || (more == 0 && filled == before && !HasEnded())) ThrowDamagedBlock("zlib");
  } while (filled < size && !HasEnded());
  return filled;
}

bool GradualInflater::HasEnded() const { return state_->block_state == ISAL_BLOCK_FINISH; }

}  // namespace skep
