// The logarithm of a sum of exponentials, taken in one pass without overflow.
#pragma once

#include <cmath>
#include <limits>

namespace onnxfold::numeric {

struct LogSumExp {
  LogSumExp With(double x) const {
    // Two equal infinities have no difference.
    if (x == peak) return {peak, excess + 1};
    if (x < peak) return {peak, excess + std::exp(x - peak)};
    return {x, (excess + 1) * std::exp(peak - x)};
  }
  double value() const { return peak + std::log1p(excess); }

  double peak = -std::numeric_limits<double>::infinity();
  double excess = -1;  // The sum of exp(x - peak) less the peak's own 1, which would swamp small terms.
};

}  // namespace onnxfold::numeric
