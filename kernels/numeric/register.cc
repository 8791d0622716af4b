#include "kernels/numeric/families.h"
#include "kernels/op/registry.h"

namespace onnxfold {

void RegisterNumericOps(Registry& registry) {
  numeric::RegisterActivations(registry);
  numeric::RegisterArithmetic(registry);
  numeric::RegisterCasts(registry);
  numeric::RegisterDeterminant(registry);
  numeric::RegisterEinsum(registry);
  numeric::RegisterLaneOps(registry);
  numeric::RegisterLogic(registry);
  numeric::RegisterMatrixProducts(registry);
  numeric::RegisterQuantization(registry);
  numeric::RegisterRandomOps(registry);
  numeric::RegisterReductions(registry);
  numeric::RegisterUnaryMath(registry);
  numeric::RegisterVariadicOps(registry);
}

}  // namespace onnxfold
