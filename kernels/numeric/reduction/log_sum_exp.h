// The logarithm of a sum of exponentials, taken in one pass without overflow.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/math/exponential.h"

namespace onnxfold::numeric {

struct LogSumExp {
  LogSumExp With(double x) const {
    // Two equal infinities have no difference.
    if (x == peak) return {peak, excess + 1};
    if (x < peak) return {peak, excess + math::Exp(x - peak)};
    return {x, (excess + 1) * math::Exp(peak - x)};
  }
  double value() const { return peak + math::Log1p(excess); }

  double peak = -std::numeric_limits<double>::infinity();
  double excess = -1;  // The sum of exp(x - peak) less the peak's own 1, which would swamp small terms.
};

}  // namespace onnxfold::numeric
