// The sign and the payload of a NaN that arithmetic gives depend on the processor and on the compiler.
#pragma once

#include <cstdint>

#include "ir/dtype.h"

namespace onnxfold {

// Makes each NaN the positive quiet one. Does nothing for types other than floats of 16 bits or more.
void UnifyNans(DType type, void* elements, int64_t count);

}  // namespace onnxfold
