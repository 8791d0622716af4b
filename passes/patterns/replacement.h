// Spells a form's replacement in the model's opset, and commits it.
#pragma once

#include "passes/edit/rewriter.h"
#include "passes/patterns/matcher.h"

namespace onnxfold::patterns {

// Why the edit was not made, or nothing.
Objection Replace(Rewriter& rewriter, const Form& form, const Node& root, const Match& match);

}  // namespace onnxfold::patterns
