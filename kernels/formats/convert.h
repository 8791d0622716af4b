// Conversion between element types, as Cast defines it.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

#include "ir/dtype.h"
#include "platform/simd.h"

namespace onnxfold {

// The element type that a C++ type holds.
template <typename T>
inline constexpr DType kDTypeOf = DType::kUndefined;
template <>
inline constexpr DType kDTypeOf<float> = DType::kFloat;
template <>
inline constexpr DType kDTypeOf<double> = DType::kDouble;
template <>
inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <>
inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <>
inline constexpr DType kDTypeOf<uint8_t> = DType::kUint8;
template <>
inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <>
inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <>
inline constexpr DType kDTypeOf<uint64_t> = DType::kUint64;
template <>
inline constexpr DType kDTypeOf<std::complex<double>> = DType::kComplex128;
template <>
inline constexpr DType kDTypeOf<std::string_view> = DType::kString;

enum class ExponentRounding : uint8_t { kUp, kDown, kNearest };

struct Conversion {
  bool saturate = true;                                        // For the 8-bit floats.
  ExponentRounding exponent_rounding = ExponentRounding::kUp;  // For float8e8m0.
  Isa isa = BestIsa();
};

// For elements laid out as ElementWidth describes, of any types but string. Floats round to the
// nearest even, and saturate where Cast does by default. Integers wrap. False if a float has no value
// in the integer type: it is then written as 0.
bool ConvertElements(DType from, const void* source, DType to, void* target, int64_t count,
                     const Conversion& how = {});

}  // namespace onnxfold
