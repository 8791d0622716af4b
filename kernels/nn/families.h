// The families of operators that RegisterNnOps adds, one for each file.
#pragma once

#include "kernels/op/registry.h"

namespace onnxfold::nn {

void RegisterConvolutions(Registry& registry);
void RegisterPools(Registry& registry);
void RegisterUnfolding(Registry& registry);

void RegisterResize(Registry& registry);
void RegisterSampling(Registry& registry);
void RegisterRegions(Registry& registry);

void RegisterNormalizations(Registry& registry);
void RegisterRecurrent(Registry& registry);
void RegisterComposites(Registry& registry);
void RegisterFlexAttention(Registry& registry);
void RegisterSignal(Registry& registry);

void RegisterContribAttention(Registry& registry);
void RegisterContribImages(Registry& registry);
void RegisterContribIntegerOps(Registry& registry);
void RegisterContribLayers(Registry& registry);
void RegisterContribProducts(Registry& registry);

void RegisterPacking(Registry& registry);
void RegisterStrings(Registry& registry);
void RegisterNgrams(Registry& registry);
void RegisterClassicalMl(Registry& registry);
void RegisterEstimators(Registry& registry);

}  // namespace onnxfold::nn
