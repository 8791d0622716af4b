// The families of ops that move or make elements without computing on them, one for each source file.
#pragma once

#include "kernels/op/registry.h"

namespace onnxfold::movement {

// The traits of an op that copies elements of any type, symbolic ones included.
inline constexpr uint32_t kCopies = kSymbolic | kAnyElement | kMovesData;

void RegisterReshape(Registry& registry);
void RegisterShapeOps(Registry& registry);
void RegisterViews(Registry& registry);

void RegisterBlockOps(Registry& registry);
void RegisterConcatAndSplit(Registry& registry);
void RegisterPads(Registry& registry);
void RegisterRepeats(Registry& registry);
void RegisterSlice(Registry& registry);

void RegisterGathers(Registry& registry);
void RegisterScatters(Registry& registry);
void RegisterSelections(Registry& registry);
void RegisterSorts(Registry& registry);

void RegisterConstants(Registry& registry);
void RegisterPatterns(Registry& registry);
void RegisterRange(Registry& registry);

}  // namespace onnxfold::movement
