// The logarithm of a sum of exponentials, taken in one pass without overflow.
#pragma once

#include <cmath>
#include <limits>

namespace onnxfold::numeric {

struct LogSumExp {
  LogSumExp With(double x) const {
    // Two equal infinities have no difference.
    if (x == peak) return {peak, sum + 1};
    if (x < peak) return {peak, sum + std::exp(x - peak)};
    return {x, sum * std::exp(peak - x) + 1};
  }
  double value() const { return peak + std::log(sum); }

  double peak = -std::numeric_limits<double>::infinity();
  double sum = 0;  // Of exp(x - peak).
};

}  // namespace onnxfold::numeric
