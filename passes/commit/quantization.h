// Keeps the pairs by which runtimes find the layers that they run in integers: a dequantising node on each
// of a layer's operands, and a quantising one on its result. Between those and the layer there may be data
// movement, which runtimes look through, and nothing else.
#pragma once

#include <optional>
#include <string>

#include "ir/model.h"
#include "kernels/op/call.h"
#include "passes/commit/edit.h"

namespace onnxfold {

// How the edit would break such a layer up, or make a new one that rounds in its own way.
std::optional<std::string> QuantizationFault(const Edit& edit, const Model& model,
                                             const FoldOptions& options);

}  // namespace onnxfold
