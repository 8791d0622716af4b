// A quick first look at a pattern: most fail on their ops alone.
#pragma once

#include "ir/graph.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

// False only if the pattern cannot match with `root` as its last node.
bool FitsInOutline(const Form& form, const Node& root);

}  // namespace onnxfold::patterns
