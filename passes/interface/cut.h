// --inputs: makes inputs of inner values.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"
#include "passes/interface/named_values.h"

namespace onnxfold {

// The outputs of `front` are the same values in a copy of the model, with their facts. The new inputs come
// first.
absl::Status CutFront(Model& model, const std::vector<NamedValue>& cuts, const Graph& front);
// ONNX wants a rank for each input. It comes last, as --input-shape may give one.
absl::Status CheckCutRanks(const Graph& graph, const std::vector<std::string>& names);

}  // namespace onnxfold
