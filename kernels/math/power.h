// One number to the power of another.
#pragma once

namespace onnxfold::math {

// With C's special cases. It is exact where the power is a whole number below 2^53.
double Pow(double base, double exponent);

}  // namespace onnxfold::math
