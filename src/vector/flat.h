#pragma once

#include "vector/physical.h"

namespace skep {

// The same rows as a flat vector, which shares the data of one that is flat already.
inline Vector Flat(const Vector& vector) {
  Vector flat = Vector::Ref(vector);
  flat.Flatten();
  return flat;
}

}  // namespace skep
