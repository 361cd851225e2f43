#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "functions/function.h"
#include "functions/nested/vectors.h"

namespace skep {

// Given a document, adds to each column the part that its name asks for, or returns false and adds
// nothing if the document cannot be read. A name is empty for NULL.
using TupleReader = std::function<bool(std::string_view document,
                                       std::span<const std::optional<std::string_view>> names,
                                       std::span<TextColumn> columns)>;

// Binds a function that takes a document and names, and gives one row of the strings c0, c1, ...
Binding BindTuple(const Call& call, TupleReader read);

}  // namespace skep
