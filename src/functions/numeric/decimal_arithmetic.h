#pragma once

#include "functions/function.h"

// Operators on two exact numbers, at least one of them a decimal. Operands stay in their own width
// and scale, and a result is checked only where the types leave room for it to overflow.
namespace skep {

Binding BindDecimalPlus(const Call& call);
Binding BindDecimalMinus(const Call& call);
Binding BindDecimalMultiply(const Call& call);
Binding BindDecimalDivide(const Call& call);
Binding BindDecimalRemainder(const Call& call);
Binding BindDecimalPositiveRemainder(const Call& call);

// dividend * 10^shift / divisor, rounded half up; nullopt if it needs more than `precision` digits
// or the divisor is zero.
std::optional<Int128> DivideDecimal(Int128 dividend, Int128 divisor, int shift, int precision);

}  // namespace skep
