// What a Resize or an Upsample does to each axis, between its shape kernel and its loops.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/op/op_context.h"

namespace onnxfold::nn {

struct ResizeAxis {
  int64_t input = 0;
  int64_t output = 0;
  double scale = 1;
  // The region of tf_crop_and_resize.
  double start = 0;
  double end = 1;
};

// Writes output 0. The node's inputs are constant, and the output's shape is set.
Outcome ResizeValues(OpContext& c, std::span<const ResizeAxis> axes);

}  // namespace onnxfold::nn
