#pragma once

#include <nanobind/nanobind.h>

// Each adds its classes and functions to the module skepdb._native.
namespace skep::python {

namespace nb = nanobind;

void BindCluster(nb::module_& module);
void BindConnection(nb::module_& module);
void BindResult(nb::module_& module);
void BindSpark(nb::module_& module);

}  // namespace skep::python
