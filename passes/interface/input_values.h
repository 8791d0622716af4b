// --input-value: makes a constant of an input.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "kernels/evaluation/evaluator.h"
#include "passes/interface/named_values.h"

namespace onnxfold {

struct StatedValue {
  std::vector<Value*> inputs;
  std::string_view text;  // A literal, or the path of an .npy file.
};

absl::StatusOr<StatedValue> ParseInputValue(const InputFinder& inputs, std::string_view text);

class FixedInputs {
 public:
  // "NAME=VALUE". The value's shape pins the dims of the input, which has its fact.
  absl::Status Read(Evaluator& evaluator, const InputFinder& inputs, std::string_view text);
  void MakeConstants(Graph& graph) const;

 private:
  std::vector<std::pair<Value*, Tensor>> values_;
};

}  // namespace onnxfold
