// Ops in terms of simpler ones. Plain formulas are in the rule files, and ONNX's function bodies serve for
// the rest.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "passes/opsets/speller.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold::opsets {

// It writes in the node's own opset, and replaces the node. The node is well formed, and its types are known.
struct Lowering {
  std::string_view ops;  // With spaces between them.
  absl::Status (*spell)(Speller& s, Node& node);
  bool needs_ranks = true;
};

std::span<const Lowering> AttentionLowerings();
std::span<const Lowering> ElementwiseLowerings();
std::span<const Lowering> IndexingLowerings();
std::span<const Lowering> NormalizationLowerings();
std::span<const Lowering> ProductLowerings();
std::span<const Lowering> SamplingLowerings();
std::span<const Lowering> WindowLowerings();

// Replaces the node. NotFound if its op has no lowering.
absl::Status Lower(Rewriter& r, Node& node);
// For a node that Lower has left.
std::string WhyNotLowered(Rewriter& r, Node& node);

// The default rule for an Einsum that one other node can do.
bool SimplifyEinsum(Rewriter& r, Node& node);
void AddLoweringRules(Pipeline& pipeline);

}  // namespace onnxfold::opsets
