// Weighted samples of an image at positions between its pixels.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"

namespace onnxfold::nn {

struct Tap {
  int64_t index;
  double weight;
};

// The pixels along one axis that make up a sample.
using Taps = absl::InlinedVector<Tap, 4>;

// Positions are finite. A `stretch` above 1 widens the filter, for antialiasing.
Taps LinearTaps(double position, double stretch = 1);
Taps CubicTaps(double position, double a, double stretch = 1);

// The sum over all combinations of one tap for each axis. Pixels outside the image are zero.
double Interpolate(const double* image, std::span<const int64_t> extents, std::span<const Taps> taps);

}  // namespace onnxfold::nn
