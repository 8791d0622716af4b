#include "plugin/options/check.h"

#include "ir/size.h"
#include "onnxfold/options.pb.h"

namespace onnxfold {

Status CheckOptions(const text::Options& options) {
  const auto refusal = [](std::string why) { return Error{Error::Kind::kBadInput, std::move(why)}; };
  if (options.max_growth() < 0) return refusal("the growth budget must not be negative");
  if (options.external_data_threshold() < 0)
    return refusal("the threshold for external data must not be negative");
  if (options.threads() < 0) return refusal("the number of threads must not be negative");
  if (options.opset() < 0) return refusal("the opset must not be negative");
  if (options.fuse_attention() && options.exact()) {
    return refusal("--fuse-attention changes the last bits of floats, which --exact forbids");
  }
  const absl::Status layout = TensorBytes(DType::kFloat, {}, {options.align(), options.padding()}).status();
  if (!layout.ok()) return refusal(std::string(layout.message()));
  return std::monostate();
}

}  // namespace onnxfold
