#include "kernels/formats/convert.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "kernels/formats/small_float.h"

// Each conversion widens a block exactly, to float, double, int64 or uint64, and then narrows it.
namespace onnxfold {
namespace {

constexpr int64_t kConversionBlock = 1024;

bool IsComplex(DType type) { return type == DType::kComplex64 || type == DType::kComplex128; }
DType PartType(DType type) { return type == DType::kComplex64 ? DType::kFloat : DType::kDouble; }

template <typename From, typename To>
void CastEach(const void* source, To* target, int64_t count, Isa isa) {
  const auto* from = static_cast<const From*>(source);
  Vectorized(isa, [=] {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) target[i] = static_cast<To>(from[i]);
  });
}

template <typename Wide>
void WidenBytes(DType type, const uint8_t* bytes, Wide* target, int64_t count, Isa isa) {
  if (type == DType::kBool) {
    for (int64_t i = 0; i < count; ++i) target[i] = bytes[i] != 0 ? 1 : 0;
    return;
  }
  const int32_t sign = IsSignedInteger(type) ? 1 << (BitWidth(type) - 1) : 0;
  Vectorized(isa, [=] {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) target[i] = static_cast<Wide>((bytes[i] ^ sign) - sign);
  });
}

template <typename Wide>
void WidenBlock(DType type, const void* source, Wide* target, int64_t count, Isa isa) {
  if constexpr (std::is_same_v<Wide, float>) {
    if (IsFloat(type)) return DecodeSmallFloats(type, source, target, count, isa);
  } else {
    if (type == DType::kInt32) return CastEach<int32_t>(source, target, count, isa);
    if (type == DType::kUint32) return CastEach<uint32_t>(source, target, count, isa);
  }
  if (type == DType::kInt16) return CastEach<int16_t>(source, target, count, isa);
  if (type == DType::kUint16) return CastEach<uint16_t>(source, target, count, isa);
  WidenBytes(type, static_cast<const uint8_t*>(source), target, count, isa);
}

// Rounds toward zero, and sets the last bit if anything was lost. A second rounding, to fewer bits,
// then gives what one rounding would.
float RoundToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const uint32_t overshoot = std::abs(nearest) > std::abs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshoot) | 1);
}

float RoundToOdd(uint64_t value) {
  const int dropped = std::max(static_cast<int>(std::bit_width(value)) - 24, 0);
  const uint64_t kept = value >> dropped;
  return static_cast<float>((kept << dropped == value ? kept : kept | 1) << dropped);
}

float RoundToOdd(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  return value < 0 ? -RoundToOdd(0 - bits) : RoundToOdd(bits);
}

void WrapIntegers(const uint64_t* source, DType type, void* target, int64_t count, Isa isa) {
  const int bits = BitWidth(type);
  if (bits == 64) {
    std::memcpy(target, source, count * sizeof(uint64_t));
  } else if (bits == 32) {
    CastEach<uint64_t>(source, static_cast<uint32_t*>(target), count, isa);
  } else if (bits == 16) {
    CastEach<uint64_t>(source, static_cast<uint16_t*>(target), count, isa);
  } else {
    for (int64_t i = 0; i < count; ++i) static_cast<uint8_t*>(target)[i] = source[i] & ((1U << bits) - 1);
  }
}

template <typename Real>
bool TruncateReals(const Real* source, DType type, void* target, int64_t count, Isa isa) {
  const bool is_signed = IsSignedInteger(type);
  const double end = std::ldexp(1.0, BitWidth(type) - (is_signed ? 1 : 0));
  const double least = is_signed ? -end : 0;
  std::array<uint64_t, kConversionBlock> whole;
  bool all_fit = true;
  for (int64_t i = 0; i < count; ++i) {
    const double value = source[i];
    // At 64 bits, least - 1 rounds to least.
    const bool fits = (value > least - 1 || value == least) && value < end;
    all_fit &= fits;
    const double kept = fits ? value : 0;
    whole[i] =
        kept < 0x1p63 ? static_cast<uint64_t>(static_cast<int64_t>(kept)) : static_cast<uint64_t>(kept);
  }
  WrapIntegers(whole.data(), type, target, count, isa);
  return all_fit;
}

template <typename Wide>
bool NarrowBlock(const Wide* source, DType type, void* target, int64_t count, const Conversion& how) {
  if (type == DType::kFloat) {
    CastEach<Wide>(source, static_cast<float*>(target), count, how.isa);
  } else if (type == DType::kDouble) {
    CastEach<Wide>(source, static_cast<double*>(target), count, how.isa);
  } else if (type == DType::kBool) {
    for (int64_t i = 0; i < count; ++i) static_cast<uint8_t*>(target)[i] = source[i] != 0 ? 1 : 0;
  } else if (IsInteger(type)) {
    if constexpr (std::is_integral_v<Wide>) {
      WrapIntegers(reinterpret_cast<const uint64_t*>(source), type, target, count, how.isa);
    } else {
      return TruncateReals(source, type, target, count, how.isa);
    }
  } else if constexpr (std::is_same_v<Wide, float>) {
    return EncodeSmallFloats(type, source, target, count, how);
  } else {
    std::array<float, kConversionBlock> odd;
    for (int64_t i = 0; i < count; ++i) odd[i] = RoundToOdd(source[i]);
    return EncodeSmallFloats(type, odd.data(), target, count, how);
  }
  return true;
}

template <typename Wide>
bool ConvertThrough(DType from, const std::byte* source, DType to, std::byte* target, int64_t count,
                    const Conversion& how) {
  if (to == kDTypeOf<Wide>) {
    if constexpr (!std::is_same_v<Wide, uint64_t>) {
      WidenBlock(from, source, reinterpret_cast<Wide*>(target), count, how.isa);
    }
    return true;
  }
  const int64_t from_width = ElementWidth(from);
  const int64_t to_width = ElementWidth(to);
  std::array<Wide, kConversionBlock> block;
  bool all_fit = true;
  for (int64_t start = 0; start < count; start += kConversionBlock) {
    const int64_t length = std::min(kConversionBlock, count - start);
    const void* wide = source + start * from_width;
    if constexpr (!std::is_same_v<Wide, uint64_t>) {
      if (from != kDTypeOf<Wide>) {
        WidenBlock(from, wide, block.data(), length, how.isa);
        wide = block.data();
      }
    }
    all_fit &= NarrowBlock(static_cast<const Wide*>(wide), to, target + start * to_width, length, how);
  }
  return all_fit;
}

// A real number gains an imaginary part of zero, and a complex one loses its own.
bool ConvertComplex(DType from, const std::byte* source, DType to, std::byte* target, int64_t count,
                    const Conversion& how) {
  if (IsComplex(from) && IsComplex(to)) {
    return ConvertElements(PartType(from), source, PartType(to), target, 2 * count, how);
  }
  std::memset(target, 0, count * ElementWidth(to));
  bool all_fit = true;
  for (int64_t i = 0; i < count; ++i) {
    all_fit &= ConvertElements(IsComplex(from) ? PartType(from) : from, source + i * ElementWidth(from),
                               IsComplex(to) ? PartType(to) : to, target + i * ElementWidth(to), 1, how);
  }
  return all_fit;
}

}  // namespace

bool ConvertElements(DType from, const void* source, DType to, void* target, int64_t count,
                     const Conversion& how) {
  if (count == 0) return true;
  if (from == to && from != DType::kBool) {
    std::memcpy(target, source, count * ElementWidth(from));
    return true;
  }
  if (from == DType::kBool && (to == DType::kBool || to == DType::kUint8)) {
    const auto* flags = static_cast<const uint8_t*>(source);
    auto* bits = static_cast<uint8_t*>(target);
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) bits[i] = flags[i] != 0 ? 1 : 0;
    return true;
  }
  const auto has_numbers = [](DType type) { return type != DType::kString && type != DType::kUndefined; };
  if (!has_numbers(from) || !has_numbers(to)) {
    std::memset(target, 0, count * ElementWidth(to));
    return false;
  }
  const auto* in = static_cast<const std::byte*>(source);
  auto* out = static_cast<std::byte*>(target);
  if (IsComplex(from) || IsComplex(to)) return ConvertComplex(from, in, to, out, count, how);
  if (from == DType::kUint64) return ConvertThrough<uint64_t>(from, in, to, out, count, how);
  if (from == DType::kInt64 || (!IsFloat(from) && !IsFloat(to))) {
    return ConvertThrough<int64_t>(from, in, to, out, count, how);
  }
  if (from == DType::kDouble || from == DType::kInt32 || from == DType::kUint32) {
    return ConvertThrough<double>(from, in, to, out, count, how);
  }
  return ConvertThrough<float>(from, in, to, out, count, how);
}

}  // namespace onnxfold
