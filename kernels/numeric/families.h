// The families of ops that RegisterNumericOps adds.
#pragma once

#include "kernels/op/registry.h"

namespace onnxfold::numeric {

void RegisterActivations(Registry& registry);
void RegisterArithmetic(Registry& registry);
void RegisterCasts(Registry& registry);
void RegisterDeterminant(Registry& registry);
void RegisterEinsum(Registry& registry);
void RegisterLaneOps(Registry& registry);
void RegisterLogic(Registry& registry);
void RegisterMatrixProducts(Registry& registry);
void RegisterQuantization(Registry& registry);
void RegisterRandomOps(Registry& registry);
void RegisterReductions(Registry& registry);
void RegisterUnaryMath(Registry& registry);
void RegisterVariadicOps(Registry& registry);

}  // namespace onnxfold::numeric
