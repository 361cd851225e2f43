#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tables/snapshot.h"
#include "vector/kernel.h"

namespace skep {

// The fields of a struct that a query uses; with no entries, all of the value.
struct FieldUse {
  size_t field = 0;
  std::vector<FieldUse> fields;
};

// Turns a value as one file holds it into the table's type: schema evolution, for every format.
class ColumnAdapter {
 public:
  // Throws kSchemaMismatch if the file's type cannot be read as the table's.
  ColumnAdapter(const Type& in_file, const Field& wanted, const std::vector<FieldUse>& uses,
                const FileLayout& layout, bool by_position);

  // What to ask the file for.
  const Type& request_type() const { return request_type_; }
  // Whether the file's vectors are the table's as they are.
  bool IsIdentity() const { return identity_; }
  // Whether each value stays equal, so that the file's statistics describe the table's column.
  bool KeepsValues() const { return keeps_values_; }

  // `out` is a fresh flat vector that has room for `count` rows.
  void Convert(Vector& in, idx_t count, Vector& out) const;

 private:
  void AdaptPrimitive(const FileLayout& layout);
  void AdaptStruct(const std::vector<FieldUse>& uses, const FileLayout& layout, bool by_position);
  void AdaptChildren(const FileLayout& layout, bool by_position);
  void ConvertPrimitive(Vector& in, idx_t count, Vector& out) const;
  void ConvertList(Vector& in, idx_t count, Vector& out) const;
  void ConvertFields(Vector& in, idx_t count, size_t first, Vector& out) const;

  struct Child {
    size_t source = 0;                             // among the requested children
    std::shared_ptr<const ColumnAdapter> adapter;  // null if the child reads as NULL
  };

  Field wanted_;
  Type request_type_;
  bool identity_ = false;
  bool keeps_values_ = false;
  KernelPtr cast_;
  std::vector<Child> children_;
};

// Where one of a table's data columns is in a file.
struct FileColumn {
  size_t position = 0;
  ColumnAdapter adapter;
};

// Nothing if the file lacks the column, which then reads as NULL.
std::optional<FileColumn> FindInFile(std::span<const size_t> partition_columns, size_t column,
                                     const std::vector<FieldUse>& uses, const FileLayout& layout,
                                     const FileReader& file);

}  // namespace skep
