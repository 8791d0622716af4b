// The passes that turn the simplified graph into a model that can be written.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "passes/edit/rewriter.h"

namespace onnxfold {

inline constexpr std::string_view kWriteValueInfo = "write-value-info";

// The values whose shapes ONNX's inference may get wrong. It would refuse the true ones.
absl::flat_hash_set<const Value*> DisputedValues(const Graph& graph);
// Runtimes refuse a model in which ONNX's inference finds a clash, and it does not look through Identity.
absl::Status HideDisputedOperands(Rewriter& rewriter);
// Gives each graph output a value of its own under its name, names the new values, and drops the unused
// initializers.
absl::Status BindOutputs(Rewriter& rewriter);
// Writes the facts into the declared types of the results and the outputs.
absl::Status DeclareShapes(Rewriter& rewriter);

}  // namespace onnxfold
