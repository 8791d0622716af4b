// Puts function bodies in the place of nodes: ONNX's own for an op, and a local function's for its calls.
// The copies keep the opset of the body, and are for the caller to convert.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "passes/edit/rewriter.h"

namespace onnxfold::opsets {

// NotFound if ONNX has no body for the node.
absl::Status ExpandOnnxBody(Rewriter& r, Node& node);
// Inlines the main graph's calls that lead to a node which `needs_caller`, where types and shapes are known.
// Whether there were any.
bool InlineCallsLeadingTo(Rewriter& r, absl::FunctionRef<bool(const Node&)> needs_caller);

}  // namespace onnxfold::opsets
