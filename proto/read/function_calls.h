// Checks on how a model's functions call one another.
#pragma once

#include "absl/status/status.h"
#include "ir/model.h"

namespace onnxfold {

// Refuses recursion, and calls that nest or expand past the limits.
absl::Status CheckFunctionCalls(const Model& model);

}  // namespace onnxfold
