#include "passes/rules/attention/fusion.h"
#include "passes/rules/attention/rules.h"
#include "passes/rules/rules.h"

namespace onnxfold {

void AddAttentionRules(Pipeline& pipeline) {
  attention::AddRotaryRules(pipeline);
  pipeline.rules.push_back({.name = "fuse-attention",
                            .summary = "Recomposes Attention, from opset 23",
                            .roots = {"Softmax"},
                            .apply = attention::FuseAttention,
                            .numerics = Numerics::kRounds,
                            .late = true});  // The shapes around it have to be rebuilt first.
  attention::AddOperandRules(pipeline);
  attention::AddScaleRules(pipeline);
  attention::AddRowRules(pipeline);
  attention::AddAdvicePasses(pipeline);
}

}  // namespace onnxfold
