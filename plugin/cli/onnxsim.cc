#include "plugin/cli/onnxsim.h"

namespace onnxfold::cli {

Result<std::vector<std::string>> StepsToSkip(const OnnxsimOptions& onnxsim) {
  if (onnxsim.skip_fuse_bn || onnxsim.skip_constant_folding || onnxsim.skip_shape_inference ||
      !onnxsim.skipped_optimizers.empty()) {
    return Error{Error::Kind::kBadInput, "use --skip with a name from --list-passes"};
  }
  return std::vector<std::string>();
}

}  // namespace onnxfold::cli
