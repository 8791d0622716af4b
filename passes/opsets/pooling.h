// The windows of a pool, for spelling it without ceil_mode or dilations.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace onnxfold::opsets {

struct PoolWindow {
  static absl::StatusOr<PoolWindow> Of(const Node& pool);

  // Whether rounding the steps up may give one that starts past the image, which runtimes leave out.
  bool MayStartInPadding() const;
  // The pads with which rounding down gives the pool's steps.
  Ints FlooredPads() const;

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;    // Those before each axis, and then those after.
  Exprs image;  // Unknown where it is not known.
  bool ceil_mode = false;
  bool pads_to_same = false;
};

}  // namespace onnxfold::opsets
