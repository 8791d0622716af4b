// What a change of opset must not bring with it.
#pragma once

#include "passes/commit/checks.h"

namespace onnxfold::opsets {

// A newer opset lets every layer's normalisation and activation be fused. In a model that quantises its
// activations as it runs, the last bits that this changes add up to other outputs.
Objection CheckDynamicQuantization(CommitContext& context, const Edit& edit);

}  // namespace onnxfold::opsets
