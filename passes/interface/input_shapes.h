// --input-shape: sizes and names for an input's dims.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "passes/interface/input_dims.h"
#include "passes/interface/named_values.h"

namespace onnxfold {

struct StatedShape {
  Value* input;
  std::vector<std::string_view> entries;
  std::string_view flag;  // All of its text.
};

// "x:1,3,h,w", "x:1x3x640x640", "past.*:1,?,0" or "a:1x8,b:1x8". A model's only input needs no name.
absl::StatusOr<std::vector<StatedShape>> ParseInputShapes(const InputFinder& inputs, std::string_view text);

// Declares the dims that are given a name under that name. It comes before the inputs have facts.
// The inputs in `named_already` have the new names.
absl::StatusOr<FormerNames> NameInputDims(Model& model, const std::vector<StatedShape>& shapes,
                                          const std::vector<std::string>& named_already);
// A shape that contradicts the input's is a FailedPrecondition error.
absl::Status PinInputShape(ExprPool& pool, const StatedShape& shape);

absl::StatusOr<int64_t> ParseDimSize(std::string_view text);

}  // namespace onnxfold
