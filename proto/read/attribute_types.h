// Finds attributes of the wrong type. ONNX's schemas are slow to load, so only a suspect is looked up there.
#pragma once

#include "absl/status/status.h"
#include "ir/graph.h"

namespace onnxfold {

absl::Status CheckAttributeTypes(const Node& node);

}  // namespace onnxfold
