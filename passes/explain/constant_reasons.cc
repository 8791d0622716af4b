// Asks a node's kernel again what kept its constant inputs from giving a stored result.
#include "ir/text.h"
#include "passes/driver/driver.h"
#include "passes/driver/store_policy.h"
#include "passes/explain/reasons.h"

namespace onnxfold {

std::optional<Reason> WhyNotFolded(Rewriter& rewriter, const Node& node) {
  const Reason quantised = {"quantised weights stay quantised",
                            node.Has(kQuantizes) ? "--fold-quantize" : "--fold-dequantize"};
  const Reason too_large = {"folding would make the file larger", "--max-growth unlimited"};
  if (node.pinned) return Reason{"--keep or --keep-op asks for it"};
  if (node.output() != nullptr && node.output()->fact.constant) {
    if (IsSkipped(rewriter.settings(), kFoldConstants)) return Reason{"folding is skipped"};
    if (node.Is("Identity")) return std::nullopt;
    return node.Has(kQuantizes) || WidensWeight(node) ? quantised : too_large;
  }
  std::vector<const Fact*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input != nullptr ? &input->fact : nullptr);
  const Inference result =
      rewriter.evaluator().Apply({.op = node.op,
                                  .attributes = node.attributes,
                                  .inputs = inputs,
                                  .output_count = static_cast<int>(node.outputs().size()),
                                  .node = &node});
  if (!result.defined) return Reason{"the op is not known", "--plugin PATH"};
  if (IsInvalid(result.outcome)) return Reason{"the operands are invalid"};
  if (!result.outcome.ok()) return Reason{Cat(result.outcome.message())};
  switch (result.obstacle) {
    case Obstacle::kSize:
      return too_large;
    case Obstacle::kWork:
      return Reason{"folding takes too much work"};
    case Obstacle::kExact:
      return Reason{"--exact forbids folding what may round otherwise in a runtime"};
    case Obstacle::kQuantized:
      return quantised;
    case Obstacle::kNoKernel:
      return Reason{"there is no kernel for the op and its types"};
    default:
      return std::nullopt;
  }
}

}  // namespace onnxfold
