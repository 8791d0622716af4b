// Element types, numbered as ONNX numbers them.
#pragma once

#include <cstdint>
#include <string_view>

namespace onnxfold {

enum class DType : int32_t {
  kUndefined = 0,
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
  kFloat8E4M3FN = 17,
  kFloat8E4M3FNUZ = 18,
  kFloat8E5M2 = 19,
  kFloat8E5M2FNUZ = 20,
  kUint4 = 21,
  kInt4 = 22,
  kFloat4E2M1 = 23,
  kFloat8E8M0 = 24,
  kUint2 = 25,
  kInt2 = 26,
  kFloat6E2M3 = 27,
  kFloat6E3M2 = 28,
};

// kUndefined for a number that ONNX 1.24 does not assign.
DType DTypeFromCode(int64_t code);
std::string_view DTypeName(DType type);

// Bits that an element takes in a file.
int BitWidth(DType type);
// Bytes that an element takes as kernels see it: a sub-byte element has the low bits of a byte to
// itself, with the rest zero, and a string is a std::string_view.
inline int ElementWidth(DType type) { return (BitWidth(type) + 7) / 8; }

bool IsSignedInteger(DType type);
bool IsUnsignedInteger(DType type);
inline bool IsInteger(DType type) { return IsSignedInteger(type) || IsUnsignedInteger(type); }
inline bool IsIntegerOrBool(DType type) { return type == DType::kBool || IsInteger(type); }
// Any real floating-point type, down to four bits.
bool IsFloat(DType type);

}  // namespace onnxfold
