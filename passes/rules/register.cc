#include <utility>

#include "passes/rules/rules.h"
#include "passes/rules/support.h"

namespace onnxfold {

void AddDataRule(Pipeline& pipeline, Rule rule) {
  rule.apply = [apply = std::move(rule.apply)](Rewriter& rewriter, Node& node) {
    return node.op->version >= 7 && !IsShapeArithmetic(node.output()) && apply(rewriter, node);
  };
  pipeline.rules.push_back(std::move(rule));
}

void AddCleanUpRules(Pipeline& pipeline) {
  AddNeutralRules(pipeline);
  AddCastRules(pipeline);
  AddInverseRules(pipeline);
  AddOptionalRules(pipeline);

  // Before the rules that would merge a piece of these patterns into something else.
  AddNormalizationRules(pipeline);
  AddActivationRules(pipeline);
  AddSoftmaxRules(pipeline);

  AddClampRules(pipeline);
  AddAffineRules(pipeline);
  AddConstantChainRules(pipeline);
  AddPadRules(pipeline);

  AddTransposeRules(pipeline);
  AddExpandRules(pipeline);
  AddRegionRules(pipeline);
  AddConcatRules(pipeline);
  AddSplitRules(pipeline);
  AddSliceRules(pipeline);
  AddReduceRules(pipeline);
  AddGemmRules(pipeline);
}

}  // namespace onnxfold
