// Sub-byte elements, between one to a byte and ONNX's bit stream, which starts at the lowest bit.
#pragma once

#include <cstdint>

#include "ir/tensor.h"

namespace onnxfold {

Bytes UnpackBits(const Bytes& packed, int bits, int64_t count);
Bytes PackBits(const Bytes& elements, int bits);

}  // namespace onnxfold
