#include "kernels/control/joins.h"

namespace onnxfold {

void RegisterControlOps(Registry& registry) {
  control::RegisterBranchesAndLoops(registry);
  control::RegisterSequences(registry);
}

}  // namespace onnxfold
