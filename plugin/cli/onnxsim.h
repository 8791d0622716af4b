// onnxsim's ways to leave work out, as names of our passes and rules.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/result.h"

namespace onnxfold::cli {

inline constexpr char kAllOptimizers[] = "all";

struct OnnxsimOptions {
  bool skip_fuse_bn = false;
  bool skip_constant_folding = false;
  bool skip_shape_inference = false;
  std::vector<std::string> skipped_optimizers;  // The ONNX optimizer's names, or kAllOptimizers.
  std::vector<std::string> extra_optimizers;
};

// Refuses, by name, an optimizer that would make another model of it. One that is only ignored adds a
// warning.
Result<std::vector<std::string>> StepsToSkip(const OnnxsimOptions& onnxsim,
                                             std::vector<std::string>& warnings);

Status CheckInputFill(const std::string& fill);

// The names that `skipped_optimizers` and `extra_optimizers` take, one on each line.
std::string DefaultOptimizerList();
std::string OtherOptimizerList();

}  // namespace onnxfold::cli
