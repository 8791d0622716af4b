// Whether a replacement's results are as close to the pattern's as its rule declares.
#pragma once

#include <string_view>

#include "passes/patterns/check/run.h"

namespace onnxfold::patterns {

// How they differ, or nothing. `run` has computed both sides.
std::string_view Difference(Evaluator& evaluator, const Form& form, const FormNodes& nodes,
                            const Instance& instance, Run& run);

}  // namespace onnxfold::patterns
