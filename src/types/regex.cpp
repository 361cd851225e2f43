#include "types/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/error.h"
#include "types/ascii.h"
#include "types/find_bytes.h"
#include "types/regex_syntax.h"
#include "types/unicode.h"
#include "types/utf8.h"

namespace skep {
namespace {

template <auto kFree>
struct Freed {
  void operator()(auto* object) const { kFree(object); }
};

PCRE2_SPTR BytesOf(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string MessageOf(int code) {
  std::string message(256, '\0');
  const int length =
      pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  message.resize(std::max(length, 0));
  return message;
}

// The limits of a search. The stack is only reserved until it is needed, and one serves all the
// patterns that run on a thread.
pcre2_match_context* ThreadContext() {
  constexpr size_t kFirstStackBytes = size_t{32} << 10;
  constexpr size_t kMaxStackBytes = size_t{64} << 20;
  constexpr uint32_t kMaxSteps = 200'000'000;
  struct Context {
    Context() {
      pcre2_jit_stack_assign(limits.get(), nullptr, stack.get());
      pcre2_set_match_limit(limits.get(), kMaxSteps);
    }
    std::unique_ptr<pcre2_jit_stack, Freed<pcre2_jit_stack_free>> stack{
        pcre2_jit_stack_create(kFirstStackBytes, kMaxStackBytes, nullptr)};
    std::unique_ptr<pcre2_match_context, Freed<pcre2_match_context_free>> limits{
        pcre2_match_context_create(nullptr)};
  };
  thread_local const Context context;
  return context.limits.get();
}

[[noreturn]] void RejectReplacement(std::string_view replacement, std::string_view problem) {
  throw Error(ErrorCode::kInvalidValue, "Wrong replacement '{}': {}", replacement, problem)
      .Remedy("Put a backslash before a literal $ or backslash.");
}

}  // namespace

struct Regex::Program {
  std::unique_ptr<pcre2_code, Freed<pcre2_code_free>> code;
  std::unique_ptr<pcre2_match_data, Freed<pcre2_match_data_free>> match;
  const PCRE2_SIZE* offsets = nullptr;
  bool is_machine_code = false;
};

Regex::Regex(std::string_view pattern) : pattern_(pattern), literal_(LiteralOfJavaRegex(pattern)) {
  if (!literal_) group_count_ = pcre2_get_ovector_count(ProgramFor(true).match.get()) - 1;
}

Regex::~Regex() = default;

Regex::Program& Regex::ProgramFor(bool ascii) {
  std::unique_ptr<Program>& slot = programs_[ascii ? 0 : 1];
  if (slot) return *slot;
  const std::string translated = TranslateJavaRegex(pattern_, ascii);
  auto program = std::make_unique<Program>();
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  program->code.reset(pcre2_compile(BytesOf(translated), translated.size(),
                                    PCRE2_UTF | PCRE2_ALT_EXTENDED_CLASS, &error, &error_offset,
                                    nullptr));
  if (!program->code) RejectRegex(pattern_, MessageOf(error));
  program->is_machine_code = pcre2_jit_compile(program->code.get(), PCRE2_JIT_COMPLETE) == 0;
  program->match.reset(pcre2_match_data_create_from_pattern(program->code.get(), nullptr));
  program->offsets = pcre2_get_ovector_pointer(program->match.get());
  slot = std::move(program);
  return *slot;
}

std::string_view Regex::Start(std::string_view text) {
  const bool ascii = IsAscii(text);
  text_ = ascii ? text : WellFormed(text, repaired_);
  if (!literal_) program_ = &ProgramFor(ascii);
  begin_ = end_ = 0;
  started_ = false;
  return text_;
}

bool Regex::Find() {
  size_t from = end_;
  if (std::exchange(started_, true) && begin_ == end_) {
    if (from == text_.size()) return false;
    from += Utf8Prefix(text_.substr(from), 1).size();
  }
  if (!literal_) return Match(from);
  const size_t found = FindBytes(text_, *literal_, from);
  if (found == std::string_view::npos) return false;
  begin_ = found;
  end_ = found + literal_->size();
  return true;
}

bool Regex::Match(size_t from) {
  const int outcome = (program_->is_machine_code ? pcre2_jit_match : pcre2_match)(
      program_->code.get(), BytesOf(text_), text_.size(), from, PCRE2_NO_UTF_CHECK,
      program_->match.get(), ThreadContext());
  if (outcome == PCRE2_ERROR_NOMATCH) return false;
  if (outcome < 0) {
    throw Error(ErrorCode::kLimitExceeded, "The regular expression '{}' gave up on {} bytes: {}",
                pattern_, text_.size(), MessageOf(outcome))
        .Remedy("Avoid repeats within repeats, or make them possessive.");
  }
  begin_ = program_->offsets[0];
  end_ = program_->offsets[1];
  return true;
}

std::optional<std::string_view> Regex::Group(int64_t number) const {
  if (number == 0) return text_.substr(begin_, end_ - begin_);
  if (number < 0 || std::cmp_greater(number, group_count_)) {
    throw Error(ErrorCode::kInvalidValue, "The regular expression '{}' has no group {}", pattern_,
                number);
  }
  const PCRE2_SIZE* const range = program_->offsets + 2 * number;
  if (range[0] == PCRE2_UNSET) return std::nullopt;
  return text_.substr(range[0], range[1] - range[0]);
}

void Regex::Expand(std::string_view replacement, std::string& out) const {
  for (size_t at = 0; at < replacement.size();) {
    const char c = replacement[at++];
    if (c != '\\' && c != '$') {
      out += c;
      continue;
    }
    if (at == replacement.size()) RejectReplacement(replacement, "it ends too early");
    if (c == '\\') {
      out += replacement[at++];
      continue;
    }
    int64_t group = -1;
    if (IsAsciiDigit(replacement[at])) {
      // Further digits belong to the number as long as that names a group.
      group = replacement[at++] - '0';
      while (at < replacement.size() && IsAsciiDigit(replacement[at]) &&
             std::cmp_less_equal(group * 10 + replacement[at] - '0', group_count_)) {
        group = group * 10 + replacement[at++] - '0';
      }
    } else if (const size_t close = replacement.find('}', at);
               replacement[at] == '{' && close != std::string_view::npos && !literal_) {
      const std::string name(replacement.substr(at + 1, close - at - 1));
      group = pcre2_substring_number_from_name(program_->code.get(), BytesOf(name));
      at = close + 1;
    }
    if (group < 0) RejectReplacement(replacement, "a $ names no group");
    out += Group(group).value_or("");
  }
}

}  // namespace skep
