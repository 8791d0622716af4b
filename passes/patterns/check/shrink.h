// Makes a counter-example as small and as plain as it can be.
#pragma once

#include "absl/functional/function_ref.h"
#include "passes/patterns/check/sampler.h"

namespace onnxfold::patterns {

// `refutes` is true of `instance`, and of the result.
Instance Shrink(Instance instance, Sampler& sampler, absl::FunctionRef<bool(const Instance&)> refutes);

}  // namespace onnxfold::patterns
