#include "plugin/cli/onnxsim.h"

#include <string_view>
#include <utility>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {
namespace {

constexpr char kConstantFolding[] = "fold-constants";
constexpr char kShapeWriting[] = "write-value-info";
constexpr char kBatchNormFusion[] = "absorb-batchnorm";

// An optimizer, and a step that does its work. It may have several.
constexpr std::pair<std::string_view, std::string_view> kOptimizerSteps[] = {
    {"eliminate_common_subexpression", "merge-equal-nodes"},
    {"eliminate_common_subexpression", "merge-equal-values"},
    {"eliminate_consecutive_idempotent_ops", "remove-repeated-op"},
    {"eliminate_duplicate_initializer", "merge-equal-constants"},
    {"eliminate_identity", "remove-identity"},
    {"eliminate_nop_cast", "remove-lossless-cast"},
    {"eliminate_nop_concat", "flatten-concat"},
    {"eliminate_nop_dropout", "remove-dropout"},
    {"eliminate_nop_expand", "remove-no-ops"},
    {"eliminate_nop_flatten", "merge-views"},
    {"eliminate_nop_flatten", "remove-no-ops"},
    {"eliminate_nop_pad", "remove-no-ops"},
    {"eliminate_nop_reshape", "merge-views"},
    {"eliminate_nop_reshape", "remove-no-ops"},
    {"eliminate_nop_transpose", "merge-transposes"},
    {"eliminate_nop_with_unit", "remove-neutral-operand"},
    {"fuse_add_bias_into_conv", "absorb-scale-shift"},
    {"fuse_bn_into_conv", kBatchNormFusion},
    {"fuse_concat_into_reshape", "constant-reshape-target"},
    {"fuse_consecutive_concats", "flatten-concat"},
    {"fuse_consecutive_log_softmax", "fuse-logsoftmax"},
    {"fuse_consecutive_reduce_unsqueeze", "fold-into-keepdims"},
    {"fuse_consecutive_slices", "merge-slices"},
    {"fuse_consecutive_squeeze_unsqueeze", "merge-views"},
    {"fuse_consecutive_squeezes", "merge-views"},
    {"fuse_consecutive_transposes", "merge-layout-chain"},
    {"fuse_consecutive_transposes", "merge-transposes"},
    {"fuse_consecutive_unsqueezes", "merge-views"},
    {"fuse_matmul_add_bias_into_gemm", "fuse-matmul-add"},
    {"fuse_pad_into_conv", "absorb-pad"},
    {"fuse_pad_into_pool", "absorb-pad"},
    {"fuse_transpose_into_gemm", "fold-transpose-into-gemm"},
    {"rewrite_where", "absorb-negation"},
};

Status AddOptimizerSteps(const std::string& optimizer, std::vector<std::string>& skipped) {
  const size_t size_before = skipped.size();
  if (optimizer == kAllOptimizers) {
    const Result<std::vector<StepInfo>> steps = ListSteps();
    if (!steps.ok()) return steps.error();
    for (const StepInfo& step : *steps) {
      const bool is_optimizer = step.name != kConstantFolding && step.name != kShapeWriting;
      if (step.kind == StepInfo::Kind::kRule && is_optimizer) skipped.push_back(step.name);
    }
  }
  for (const auto& [name, step] : kOptimizerSteps) {
    if (name == optimizer) skipped.emplace_back(step);
  }
  if (skipped.size() > size_before) return std::monostate();
  return Error{Error::Kind::kBadInput, "onnxfold has no counterpart of the optimizer '" + optimizer +
                                           "' that can be skipped; --list-passes shows its own rules"};
}

}  // namespace

Result<std::vector<std::string>> StepsToSkip(const OnnxsimOptions& onnxsim) {
  std::vector<std::string> skipped;
  if (onnxsim.skip_fuse_bn) skipped.emplace_back(kBatchNormFusion);
  if (onnxsim.skip_constant_folding) skipped.emplace_back(kConstantFolding);
  if (onnxsim.skip_shape_inference) skipped.emplace_back(kShapeWriting);
  for (const std::string& optimizer : onnxsim.skipped_optimizers) {
    if (const Status added = AddOptimizerSteps(optimizer, skipped); !added.ok()) return added.error();
  }
  return skipped;
}

}  // namespace onnxfold::cli
