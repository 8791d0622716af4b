// Sizes at which a claim is false. Finding them is far quicker than a search for a proof that fails.
#pragma once

#include <cstdint>

#include "ir/expr.h"

namespace onnxfold {

// Whether a + margin > b at some sizes that agree with what is assumed about the parts of both.
bool HasCounterExample(Expr a, Expr b, int64_t margin);

}  // namespace onnxfold
