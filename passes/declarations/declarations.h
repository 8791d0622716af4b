// Passes that change what a model declares of its inputs and weights, before any fact is drawn from it.
#pragma once

#include "absl/status/status.h"

namespace onnxfold {

class Rewriter;

absl::Status OverwriteInputShapes(Rewriter& rewriter);

// The first makes the initializers values of unknown contents, and the second makes them constants again.
absl::Status HideInitializers(Rewriter& rewriter);
absl::Status RestoreInitializers(Rewriter& rewriter);

}  // namespace onnxfold
