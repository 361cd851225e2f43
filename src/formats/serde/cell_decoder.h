#pragma once

#include <span>
#include <string_view>

#include "formats/serde/delimited_syntax.h"
#include "vector/physical.h"

namespace skep {

// The text of one value. One with no data() is a missing field, and so NULL.
using Cell = std::string_view;

// Turns LazySimpleSerDe's text into vectors, a column at a time. Text that does not parse is NULL.
class CellDecoder {
 public:
  explicit CellDecoder(const FormatOptions& options) : syntax_(options) {}

  const DelimitedSyntax& syntax() const { return syntax_; }

  // Fills `out`, a flat vector with room for the cells, and sets its size. `wanted` is `stored`
  // with only some fields of its structs. The cells lie in `buffer`, which has kBufferPadding and
  // which `out` keeps alive. They are used as scratch space.
  void Decode(std::span<Cell> cells, const Type& stored, const Type& wanted,
              const std::shared_ptr<const void>& buffer, Vector& out);

  struct Unparsed {
    Cell text;
    Type type;
  };
  // Of the text in the last call that was neither empty nor valid, the first in the buffer.
  const std::optional<Unparsed>& unparsed() const { return unparsed_; }

 private:
  // What stays the same throughout one column at one level of nesting.
  struct Column {
    const Type& stored;
    const Type& wanted;
    size_t level;
  };

  void DecodeColumn(std::span<Cell> cells, Column column, Vector& out);
  void DecodeScalars(std::span<const Cell> cells, const Type& type, Vector& out);
  void ParseScalars(std::span<const Cell> cells, const Type& type, Vector& out);
  void NoteUnparsed(Cell text, const Type& type);
  void DecodeStrings(std::span<const Cell> cells, const Type& type, Vector& out);
  void DecodeArrays(std::span<const Cell> cells, Column column, Vector& out);
  void DecodeMaps(std::span<const Cell> cells, Column column, Vector& out);
  void DecodeStructs(std::span<Cell> cells, Column column, Vector& out);
  void DecodeUnions(std::span<Cell> cells, Column column, Vector& out);
  void DecodeChild(std::span<Cell> cells, Column parent, size_t stored_child, size_t wanted_child,
                   Vector& out);
  // Takes the text before the level's next separator off `rest`, which is missing after the last.
  Cell TakeItem(Cell& rest, size_t level) const;

  DelimitedSyntax syntax_;
  std::shared_ptr<const void> buffer_;
  std::string scratch_;
  std::optional<Unparsed> unparsed_;
};

}  // namespace skep
