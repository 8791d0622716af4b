// Which field of a TensorProto holds each element type, where raw_data does not.
#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "proto/fields.h"

namespace onnxfold {

// Up to this size, a tensor is copied out of its file and written as raw_data, however it was stored.
inline constexpr int64_t kTinyTensorBytes = 48;

constexpr uint32_t TypedField(DType type) {
  switch (type) {
    case DType::kFloat:
    case DType::kComplex64:
      return fields::tensor::kFloatData;
    case DType::kDouble:
    case DType::kComplex128:
      return fields::tensor::kDoubleData;
    case DType::kInt64:
      return fields::tensor::kInt64Data;
    case DType::kUint32:
    case DType::kUint64:
      return fields::tensor::kUint64Data;
    case DType::kString:
      return fields::tensor::kStringData;
    default:
      return fields::tensor::kInt32Data;
  }
}

}  // namespace onnxfold
