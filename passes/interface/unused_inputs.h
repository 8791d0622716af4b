// Removes the inputs that a model can do without, for --inputs and --drop-unused-inputs.
#pragma once

#include "absl/status/status.h"

namespace onnxfold {

class Rewriter;

absl::Status DropUnusedInputs(Rewriter& rewriter);

}  // namespace onnxfold
