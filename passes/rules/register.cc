#include "passes/patterns/rule_files.h"
#include "passes/rules/rules.h"

namespace onnxfold {

void AddCleanUpRules(Pipeline& pipeline) {
  patterns::AddBuiltInRules(pipeline);
  const size_t first = pipeline.rules.size();
  AddCastRules(pipeline);
  AddOptionalRules(pipeline);

  // Before the rules that would merge a piece of these patterns into something else.
  AddNormalizationRules(pipeline);
  AddGroupNormalizationRules(pipeline);
  AddNormWeightRules(pipeline);

  AddAttentionRules(pipeline);
  AddRangeRules(pipeline);
  AddClampRules(pipeline);
  AddAffineRules(pipeline);
  AddConstantChainRules(pipeline);
  AddPadRules(pipeline);
  AddQuantizedRules(pipeline);

  AddTransposeRules(pipeline);
  AddExpandRules(pipeline);
  AddRegionRules(pipeline);
  AddConcatRules(pipeline);
  AddSplitRules(pipeline);
  AddSliceRules(pipeline);
  AddReduceRules(pipeline);
  AddGemmRules(pipeline);

  for (Rule& rule : std::span(pipeline.rules).subspan(first)) rule.data_only = true;
}

}  // namespace onnxfold
