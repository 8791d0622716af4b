#include "kernels/nn/families.h"

namespace onnxfold {

void RegisterNnOps(Registry& registry) {
  nn::RegisterConvolutions(registry);
  nn::RegisterPools(registry);
  nn::RegisterUnfolding(registry);
  nn::RegisterResize(registry);
  nn::RegisterSampling(registry);
  nn::RegisterRegions(registry);
  nn::RegisterNormalizations(registry);
  nn::RegisterRecurrent(registry);
  nn::RegisterComposites(registry);
  nn::RegisterFlexAttention(registry);
  nn::RegisterContribAttention(registry);
  nn::RegisterContribImages(registry);
  nn::RegisterContribIntegerOps(registry);
  nn::RegisterContribLayers(registry);
  nn::RegisterContribProducts(registry);
  nn::RegisterSignal(registry);
  nn::RegisterPacking(registry);
  nn::RegisterStrings(registry);
  nn::RegisterNgrams(registry);
  nn::RegisterClassicalMl(registry);
  nn::RegisterEstimators(registry);
}

}  // namespace onnxfold
