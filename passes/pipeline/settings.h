// What the user asked of a run.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/op/call.h"

namespace onnxfold {

struct Settings {
  FoldOptions fold;
  bool strict = false;
  bool inline_functions = false;
  bool distinct_dims = false;
  bool no_reshape_zero = false;
  bool freeze_initializers = false;
  bool explain = false;

  // Each as the command line spells it.
  std::vector<std::string> input_shapes;  // "name:1,3,224,224"
  std::vector<std::string> dims;          // "batch=1", "seq=1..4096"
  std::vector<std::string> assumptions;   // "height % 32 == 0"

  std::vector<std::string> skip;  // Of passes and rules.
  std::vector<std::string> outputs;
  std::vector<std::string> keep;
  std::vector<std::string> keep_ops;
  std::vector<std::string> avoid_ops;  // No edit adds one: "Gelu", or "DOMAIN::Op".

  bool verify_ir = false;  // After each pass.

  // Called now and then. The run is cancelled if it returns false.
  std::function<bool(std::string_view pass, int64_t done, int64_t total)> progress;
};

}  // namespace onnxfold
