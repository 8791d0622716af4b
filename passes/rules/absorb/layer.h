// Nodes with constant weights that can take over a scale and a shift of their result or their input.
#pragma once

#include <optional>
#include <vector>

#include "passes/edit/rewriter.h"

namespace onnxfold {

// y = x * scale + shift. Each list is empty for no change, or has one number, or one for each channel.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;
};

// The axis of the node's result that has a weight and a bias for each position, if the node is a Conv,
// ConvTranspose, Gemm, MatMul with or without a bias, or a normalisation. Its length is a number.
std::optional<int> ChannelAxisOf(const Node& layer);

// The layer's result with `affine` applied, from new weights. Null if they cannot or may not be made.
Value* EmitLayerWithAffine(Rewriter& rewriter, const Node& layer, const Affine& affine);

// The axis of input 0 that a Conv, ConvTranspose, Gemm or MatMul with a constant weight sums over.
std::optional<int> InputChannelAxisOf(const Node& layer);
// The layer's result for `affine` of `input`, from new weights. Null if they cannot or may not be made.
Value* EmitLayerAfterAffine(Rewriter& rewriter, const Node& layer, Value* input, const Affine& affine);

}  // namespace onnxfold
