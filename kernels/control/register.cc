#include "kernels/registry.h"

namespace onnxfold {

void RegisterControlOps(Registry& /*registry*/) {}

}  // namespace onnxfold
