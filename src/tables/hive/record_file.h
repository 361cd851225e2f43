#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/error.h"
#include "common/strings.h"
#include "fs/file_system.h"
#include "types/number_text.h"

namespace skep {

// A record is a list of fields that each end with a NUL. Paths under the root are relative, as a
// table or a warehouse can be moved.
class RecordWriter {
 public:
  explicit RecordWriter(std::string_view root) : root_(root) {}

  const std::string& text() const { return text_; }
  void Add(std::string_view field) { text_.append(field).push_back('\0'); }
  // These may have NULs.
  void AddBytes(std::string_view bytes) {
    AddNumber(std::ssize(bytes));
    Add(bytes);
  }
  void AddNumber(int64_t number) { Add(std::to_string(number)); }
  void AddFile(const FileStatus& file) {
    AddPath(file.path);
    AddNumber(file.size);
    AddNumber(file.modified_millis);
    AddNumber(static_cast<int64_t>(file.generation));
  }
  void AddPath(std::string_view path) {
    Add(IsWithin(path, root_) ? fmt::format(".{}", path.substr(root_.size())) : path);
  }

 private:
  std::string_view root_;
  std::string text_;
};

class RecordReader {
 public:
  RecordReader(std::string_view root, std::string path) : root_(root), path_(std::move(path)) {
    try {
      text_ = ReadWholeFile(path_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFileNotFound) throw;
    }
  }

  bool found() const { return text_.has_value(); }
  bool AtEnd() const { return next_ == text_->size(); }

  std::string Take() {
    const size_t end = text_->find('\0', next_);
    Require(end != std::string::npos && end > next_);
    const size_t start = std::exchange(next_, end + 1);
    return text_->substr(start, end - start);
  }

  std::string TakeBytes() {
    const auto size = static_cast<size_t>(TakeNumber());
    Require(size < text_->size() - next_);
    return text_->substr(std::exchange(next_, next_ + size + 1), size);
  }

  std::string TakePath() {
    const std::string field = Take();
    Require(std::ranges::count(SplitAt(field, '/'), "..") == 0);
    const bool is_relative = field == "." || field.starts_with("./");
    return is_relative ? fmt::format("{}{}", root_, field.substr(1)) : field;
  }

  int64_t TakeNumber() {
    const std::optional<int64_t> number = ParseInteger(Take());
    Require(number.has_value());
    return *number;
  }

  FileStatus TakeFile() {
    return {.path = TakePath(),
            .size = TakeNumber(),
            .modified_millis = TakeNumber(),
            .generation = static_cast<uint64_t>(TakeNumber())};
  }

  void Require(bool holds) const {
    if (holds) return;
    throw Error(ErrorCode::kCorruptFile, "The record {} is damaged", path_)
        .Remedy("Check the table's files, then remove the record.");
  }

 private:
  std::string_view root_;
  std::string path_;
  std::optional<std::string> text_;
  size_t next_ = 0;
};

}  // namespace skep
