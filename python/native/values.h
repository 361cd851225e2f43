#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bindings.h"
#include "sql/parameter.h"

// Hive's values as Python's, and back. docs/python.md has the table. The caller holds the GIL.
namespace skep::python {

// A list of tuples.
nb::list RowsOf(std::span<const std::vector<Value>> columns, const Schema& schema);

sql::Parameters ParametersOf(nb::handle sequence);

// Text for people, in which bytes that are not UTF-8 are escaped.
nb::str MessageOf(std::string_view bytes);

}  // namespace skep::python
