// Checks what every pass takes for granted. Tests and fuzzers run it after each pass.
#pragma once

#include "absl/status/status.h"
#include "ir/model.h"

namespace onnxfold {

// Use lists, the order of nodes, scopes, and that each fact agrees with itself.
absl::Status VerifyIr(const Model& model);

}  // namespace onnxfold
