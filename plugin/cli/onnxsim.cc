#include "plugin/cli/onnxsim.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {
namespace {

constexpr char kConstantFolding[] = "fold-constants";
constexpr char kShapeWriting[] = "write-value-info";
constexpr char kBatchNormFusion[] = "absorb-batchnorm";

constexpr char kNoSuchWork[] = "";
constexpr char kAlwaysDone[] = "always";

// Each optimizer that onnxsim runs by default, and a step that does its work. It may have several.
constexpr std::pair<std::string_view, std::string_view> kOptimizerSteps[] = {
    {"eliminate_common_subexpression", "merge-equal-nodes"},
    {"eliminate_common_subexpression", "merge-equal-values"},
    {"eliminate_consecutive_idempotent_ops", "remove-repeated-op"},
    {"eliminate_deadend", kAlwaysDone},
    {"eliminate_duplicate_initializer", "merge-equal-constants"},
    {"eliminate_identity", "remove-identity"},
    {"eliminate_if_with_const_cond", "inline-if"},
    {"eliminate_nop_cast", "remove-lossless-cast"},
    {"eliminate_nop_concat", "flatten-concat"},
    {"eliminate_nop_dropout", "remove-dropout"},
    {"eliminate_nop_expand", "remove-no-ops"},
    {"eliminate_nop_flatten", "merge-views"},
    {"eliminate_nop_flatten", "remove-no-ops"},
    {"eliminate_nop_monotone_argmax", kNoSuchWork},
    {"eliminate_nop_pad", "remove-no-ops"},
    {"eliminate_nop_reshape", "merge-views"},
    {"eliminate_nop_reshape", "remove-no-ops"},
    {"eliminate_nop_split", "remove-no-ops"},
    {"eliminate_nop_transpose", "merge-transposes"},
    {"eliminate_nop_with_unit", "remove-neutral-operand"},
    {"eliminate_shape_gather", "rebuild-shapes"},
    {"eliminate_shape_op", "rebuild-shapes"},
    {"eliminate_slice_after_shape", "rebuild-shapes"},
    {"eliminate_unused_initializer", kAlwaysDone},
    {"extract_constant_to_initializer", kAlwaysDone},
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
    {"fuse_qkv", kNoSuchWork},
    {"fuse_transpose_into_gemm", "fold-transpose-into-gemm"},
    {"nop", kNoSuchWork},
    {"rewrite_where", "absorb-negation"},
};

// Those of its other optimizers that keep a model's interface and meaning, so that a result without them is
// still right. The rest quantise, prune, change the precision or change the interface.
constexpr std::string_view kOtherOptimizers[] = {
    "adjust_add",
    "adjust_slice_and_matmul",
    "defuse_matmul_integer_to_float",
    "dilated_conv_to_taps",
    "explicit_auto_pad",
    "explicit_conv_padding",
    "fuse_matmul_add_bias_into_gemm_batched",
    "fuse_matmul_into_conv",
    "fuse_reduce_sum_into_conv",
    "gemm_transA_to_transpose",
    "maxpool_rowmajor_when_indices_unused",
    "neg_to_mul",
    "pow2_to_mul",
    "replace_einsum_with_matmul",
    "rewrite_bev_pool_to_scatter",
    "rewrite_deform_conv_to_gather",
    "rewrite_gather_over_concat",
    "rewrite_gatherelements_to_gather",
    "rewrite_gathernd_to_gather",
    "rewrite_gridsample_to_gather",
    "rewrite_implicit_broadcast",
    "rewrite_msdeformattn_to_gridsample",
    "rewrite_scatterelements_to_scatternd",
    "rewrite_tensor_scatter_to_scatter_elements",
    "rewrite_trt_batched_nms",
    "rewrite_trt_batched_rotated_nms",
    "set_unique_name_for_nodes",
    "split_large_gather",
};

Status AddEveryRule(std::vector<std::string>& skipped) {
  const Result<std::vector<StepInfo>> steps = ListSteps();
  if (!steps.ok()) return steps.error();
  for (const StepInfo& step : *steps) {
    const bool is_optimizer = step.name != kConstantFolding && step.name != kShapeWriting;
    if (step.kind == StepInfo::Kind::kRule && is_optimizer) skipped.push_back(step.name);
  }
  return std::monostate();
}

void AddOptimizerSteps(const std::string& optimizer, std::vector<std::string>& skipped,
                       std::vector<std::string>& warnings) {
  bool is_known = false;
  for (const auto& [name, step] : kOptimizerSteps) {
    if (name != optimizer) continue;
    is_known = true;
    if (step == kAlwaysDone) {
      warnings.push_back("the work of the optimizer '" + optimizer + "' cannot be skipped");
    } else if (step != kNoSuchWork) {
      skipped.emplace_back(step);
    }
  }
  if (is_known) return;
  warnings.push_back("nothing is skipped for '" + optimizer +
                     "', which --list-default-optimizers does not list");
}

}  // namespace

Result<std::vector<std::string>> StepsToSkip(const OnnxsimOptions& onnxsim,
                                             std::vector<std::string>& warnings) {
  std::vector<std::string> skipped;
  if (onnxsim.skip_fuse_bn) skipped.emplace_back(kBatchNormFusion);
  if (onnxsim.skip_constant_folding) skipped.emplace_back(kConstantFolding);
  if (onnxsim.skip_shape_inference) skipped.emplace_back(kShapeWriting);
  if (std::ranges::count(onnxsim.skipped_optimizers, kAllOptimizers) > 0) {
    if (const Status added = AddEveryRule(skipped); !added.ok()) return added.error();
    return skipped;
  }
  for (const std::string& optimizer : onnxsim.skipped_optimizers)
    AddOptimizerSteps(optimizer, skipped, warnings);
  for (const std::string& optimizer : onnxsim.extra_optimizers) {
    if (std::ranges::count(kOtherOptimizers, optimizer) > 0) {
      warnings.push_back("the optimizer '" + optimizer + "' is ignored; --avoid-op asks for such rewrites");
    } else if (std::ranges::count(kOptimizerSteps, optimizer, [](const auto& row) { return row.first; }) ==
               0) {
      return Error{
          Error::Kind::kBadInput,
          "onnxfold has no counterpart of the optimizer '" + optimizer +
              "': it neither quantises nor changes precision; --list-other-optimizers lists what it takes"};
    }
  }
  return skipped;
}

Status CheckInputFill(const std::string& fill) {
  if (fill == "random" || fill == "ones" || fill == "zeros" || fill == "arange") return std::monostate();
  return Error{Error::Kind::kBadInput, "'" + fill + "' is not one of the fills: random, ones, zeros, arange"};
}

std::string DefaultOptimizerList() {
  std::string text;
  std::string_view last;
  for (const auto& row : kOptimizerSteps) {
    if (std::exchange(last, row.first) != row.first) text.append(row.first).append("\n");
  }
  return text;
}

std::string OtherOptimizerList() {
  std::string text;
  for (const std::string_view name : kOtherOptimizers) text.append(name).append("\n");
  return text;
}

}  // namespace onnxfold::cli
