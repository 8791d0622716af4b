// Why a node that only deals with shapes or constants is still in the graph, in the user's terms.
#pragma once

#include <optional>
#include <string>

#include "passes/edit/rewriter.h"

namespace onnxfold {

struct Reason {
  std::string text;  // It follows "because".
  std::string hint;  // Flags that would remove it, or empty.
};

// For a node with a shape operand that is not constant.
Reason WhyOperandStays(Rewriter& rewriter, const Node& node, size_t input);
// For a node whose inputs are all constant. Empty if it is meant to stay, as a random op is.
std::optional<Reason> WhyNotFolded(Rewriter& rewriter, const Node& node);

}  // namespace onnxfold
