#include "kernels/registry.h"

namespace onnxfold {

void RegisterMovementOps(Registry& /*registry*/) {}

}  // namespace onnxfold
