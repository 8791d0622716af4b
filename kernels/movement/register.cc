#include "kernels/movement/families.h"

namespace onnxfold {

void RegisterMovementOps(Registry& registry) {
  movement::RegisterReshape(registry);
  movement::RegisterShapeOps(registry);
  movement::RegisterViews(registry);

  movement::RegisterBlockOps(registry);
  movement::RegisterConcatAndSplit(registry);
  movement::RegisterPads(registry);
  movement::RegisterRepeats(registry);
  movement::RegisterSlice(registry);

  movement::RegisterGathers(registry);
  movement::RegisterScatters(registry);
  movement::RegisterSelections(registry);
  movement::RegisterSorts(registry);

  movement::RegisterConstants(registry);
  movement::RegisterPatterns(registry);
  movement::RegisterRange(registry);
}

}  // namespace onnxfold
