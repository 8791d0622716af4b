#include "kernels/registry.h"

namespace onnxfold {

void RegisterNnOps(Registry& /*registry*/) {}

}  // namespace onnxfold
