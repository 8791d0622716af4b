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
};

// Refuses, by name, an option that has no counterpart.
Result<std::vector<std::string>> StepsToSkip(const OnnxsimOptions& onnxsim);

}  // namespace onnxfold::cli
