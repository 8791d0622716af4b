// The floating-point types that are narrower than float, to and from float, which holds them all.
#pragma once

#include <cstdint>

#include "kernels/formats/convert.h"

namespace onnxfold {

void DecodeSmallFloats(DType type, const void* source, float* target, int64_t count, Isa isa);
// False if an element is negative and the type has no sign.
bool EncodeSmallFloats(DType type, const float* source, void* target, int64_t count, const Conversion& how);

}  // namespace onnxfold
