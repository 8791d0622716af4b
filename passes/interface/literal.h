// Reads a tensor as people write one: 16000, true, 1,2,3 or [[0.5, 1], [2, inf]].
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/arena.h"
#include "ir/tensor.h"

namespace onnxfold {

// The numbers have the widest type of `wanted`'s kind. A string in a list stands in quotes, without escapes.
absl::StatusOr<Tensor> ParseLiteral(std::string_view text, DType wanted, Arena& arena);

}  // namespace onnxfold
