// The bounds that a user states for the elements of an input.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace onnxfold {

// `bounds` is "0..1", where either end may be left out, or one number. The answer is the condition to record.
absl::StatusOr<std::string> BoundElements(Value& input, std::string_view bounds);

}  // namespace onnxfold
