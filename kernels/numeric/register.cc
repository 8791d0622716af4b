#include "kernels/registry.h"

namespace onnxfold {

void RegisterNumericOps(Registry& /*registry*/) {}

}  // namespace onnxfold
