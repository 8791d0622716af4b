// Reads a condition on dims, such as "height % 32 == 0 && seq <= 4096".
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/expr.h"
#include "passes/interface/input_dims.h"

namespace onnxfold {

// The result is a truth value.
absl::StatusOr<Expr> ParseCondition(std::string_view text, const InputDims& dims);

}  // namespace onnxfold
