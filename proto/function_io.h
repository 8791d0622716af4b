// Loose functions, as a rule file holds them.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/written_function.h"

namespace onnxfold {

// From ONNX's text form. They live in `owner`, which does not list them. An error starts with its line.
absl::StatusOr<std::vector<WrittenFunction>> LoadFunctionsFromText(std::string_view text, Model& owner);
// From a serialised FunctionProto.
absl::StatusOr<WrittenFunction> LoadFunctionFromBytes(std::string_view bytes, Model& owner);

}  // namespace onnxfold
