#include "kernels/formats/small_float.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "platform/vector_loops.h"

namespace onnxfold {
namespace {

constexpr int kFloatMantissaBits = 23;
constexpr int kFloatBias = 127;
constexpr uint32_t kFloatMantissa = 0x007FFFFF;
constexpr uint32_t kFloatMagnitude = 0x7FFFFFFF;
constexpr uint32_t kFloatInfinity = 0x7F800000;
constexpr uint32_t kFloatQuietNan = 0x7FC00000;

// What a format does with the codes that are not finite numbers.
enum class Specials : uint8_t { kIeee, kNanOnly, kNanForMinusZero, kNone };

struct FloatFormat {
  constexpr uint32_t sign() const { return 1U << (bits - 1); }
  constexpr int dropped_bits() const { return kFloatMantissaBits - mantissa_bits; }

  int bits;
  int mantissa_bits;
  int bias;
  uint32_t largest;  // The code of the largest finite value.
  Specials specials;
};

constexpr FloatFormat FormatOf(DType type) {
  switch (type) {
    case DType::kFloat8E4M3FN:
      return {8, 3, 7, 0x7E, Specials::kNanOnly};
    case DType::kFloat8E4M3FNUZ:
      return {8, 3, 8, 0x7F, Specials::kNanForMinusZero};
    case DType::kFloat8E5M2:
      return {8, 2, 15, 0x7B, Specials::kIeee};
    case DType::kFloat8E5M2FNUZ:
      return {8, 2, 16, 0x7F, Specials::kNanForMinusZero};
    case DType::kFloat6E2M3:
      return {6, 3, 1, 0x1F, Specials::kNone};
    case DType::kFloat6E3M2:
      return {6, 2, 3, 0x1F, Specials::kNone};
    case DType::kFloat4E2M1:
      return {4, 1, 1, 0x7, Specials::kNone};
    default:
      return {16, 10, 15, 0x7BFF, Specials::kIeee};
  }
}

constexpr float PowerOfTwo(int exponent) {
  return std::bit_cast<float>(static_cast<uint32_t>(exponent + kFloatBias) << kFloatMantissaBits);
}

// These return a float's bits. A NaN keeps its payload and becomes quiet, as it does in hardware.
constexpr uint32_t DecodeFloat(const FloatFormat& format, uint32_t code) {
  const uint32_t magnitude = code & (format.sign() - 1);
  const uint32_t sign = (code & format.sign()) != 0 ? ~kFloatMagnitude : 0;
  const uint32_t shifted = magnitude << format.dropped_bits();
  if (format.specials == Specials::kNanForMinusZero && code == format.sign()) return kFloatQuietNan;
  if (magnitude > format.largest) {
    if (format.specials == Specials::kNanOnly) return sign | kFloatQuietNan;
    return sign | shifted | (magnitude == format.largest + 1 ? kFloatInfinity : kFloatQuietNan);
  }
  if (magnitude >> format.mantissa_bits != 0) {
    return sign | (shifted + (static_cast<uint32_t>(kFloatBias - format.bias) << kFloatMantissaBits));
  }
  const float unit = PowerOfTwo(1 - format.bias - format.mantissa_bits);
  return sign | std::bit_cast<uint32_t>(static_cast<float>(magnitude) * unit);
}

constexpr uint32_t DecodeExponent(uint32_t code) {
  if (code == 0xFF) return kFloatQuietNan;
  return code == 0 ? 1U << (kFloatMantissaBits - 1) : code << kFloatMantissaBits;
}

template <DType kType>
constexpr std::array<uint32_t, 256> kDecodedFloats = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t code = 0; code < table.size(); ++code) {
    table[code] = kType == DType::kFloat8E8M0 ? DecodeExponent(code) : DecodeFloat(FormatOf(kType), code);
  }
  return table;
}();

const std::array<uint32_t, 256>& DecodingTable(DType type) {
  switch (type) {
    case DType::kFloat8E4M3FN:
      return kDecodedFloats<DType::kFloat8E4M3FN>;
    case DType::kFloat8E4M3FNUZ:
      return kDecodedFloats<DType::kFloat8E4M3FNUZ>;
    case DType::kFloat8E5M2:
      return kDecodedFloats<DType::kFloat8E5M2>;
    case DType::kFloat8E5M2FNUZ:
      return kDecodedFloats<DType::kFloat8E5M2FNUZ>;
    case DType::kFloat6E2M3:
      return kDecodedFloats<DType::kFloat6E2M3>;
    case DType::kFloat6E3M2:
      return kDecodedFloats<DType::kFloat6E3M2>;
    case DType::kFloat4E2M1:
      return kDecodedFloats<DType::kFloat4E2M1>;
    default:
      return kDecodedFloats<DType::kFloat8E8M0>;
  }
}

inline uint32_t ShiftToNearestEven(uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

// The code that is nearest to a float's magnitude, as if exponents went on without end.
inline uint32_t NearestCode(const FloatFormat& format, uint32_t magnitude) {
  const uint32_t rebias = static_cast<uint32_t>(kFloatBias - format.bias) << kFloatMantissaBits;
  if (magnitude > rebias + kFloatMantissa)
    return ShiftToNearestEven(magnitude - rebias, format.dropped_bits());
  // The last place of `anchor` is the format's smallest value, so the addition does the rounding.
  const float anchor = PowerOfTwo(1 - format.bias + format.dropped_bits());
  return std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + anchor) - std::bit_cast<uint32_t>(anchor);
}

inline uint32_t EncodeFloat(const FloatFormat& format, float value, bool saturate) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & kFloatMagnitude;
  const uint32_t sign = bits != magnitude ? format.sign() : 0;
  if (magnitude > kFloatInfinity) {
    if (format.specials == Specials::kIeee) {
      return sign | (((magnitude | kFloatQuietNan) >> format.dropped_bits()) & (format.sign() - 1));
    }
    if (format.specials == Specials::kNanOnly) return sign | (format.largest + 1);
    // A format with no NaN gets the code of -0, as in ONNX's operator tests.
    return format.sign();
  }
  const uint32_t code = NearestCode(format, magnitude);
  if (code == 0 && format.specials == Specials::kNanForMinusZero) return 0;
  const bool clamps = saturate || format.specials == Specials::kNone;
  return sign | std::min(code, clamps ? format.largest : format.largest + 1);
}

uint8_t EncodeExponent(float value, const Conversion& how) {
  constexpr uint8_t kNan = 0xFF;
  constexpr uint8_t kLargest = 0xFE;
  if (std::isnan(value)) return kNan;
  if (value < 0x1p-127F) return how.saturate ? 0 : kNan;
  if (value > 0x1p127F) return how.saturate ? kLargest : kNan;
  int exponent = 0;
  const float fraction = std::frexp(value, &exponent);
  const bool up = (how.exponent_rounding == ExponentRounding::kUp && fraction > 0.5F) ||
                  (how.exponent_rounding == ExponentRounding::kNearest && fraction >= 0.75F);
  return static_cast<uint8_t>(exponent - 1 + kFloatBias + (up ? 1 : 0));
}

}  // namespace

void DecodeSmallFloats(DType type, const void* source, float* target, int64_t count, Isa isa) {
  const auto* words = static_cast<const uint16_t*>(source);
  if (type == DType::kBfloat16) {
    Vectorized(isa, [=] {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) target[i] = std::bit_cast<float>(uint32_t{words[i]} << 16);
    });
  } else if (type == DType::kFloat16) {
    for (int64_t i = DecodeHalfVectors(words, target, count, isa); i < count; ++i) {
      target[i] = std::bit_cast<float>(DecodeFloat(FormatOf(DType::kFloat16), words[i]));
    }
  } else {
    const auto* codes = static_cast<const uint8_t*>(source);
    const std::array<uint32_t, 256>& table = DecodingTable(type);
    for (int64_t i = 0; i < count; ++i) target[i] = std::bit_cast<float>(table[codes[i]]);
  }
}

bool EncodeSmallFloats(DType type, const float* source, void* target, int64_t count, const Conversion& how) {
  auto* words = static_cast<uint16_t*>(target);
  auto* codes = static_cast<uint8_t*>(target);
  if (type == DType::kBfloat16) {
    Vectorized(how.isa, [=] {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<uint32_t>(source[i]);
        const bool nan = (bits & kFloatMagnitude) > kFloatInfinity;
        words[i] = static_cast<uint16_t>(nan ? (bits | kFloatQuietNan) >> 16 : ShiftToNearestEven(bits, 16));
      }
    });
  } else if (type == DType::kFloat16) {
    for (int64_t i = EncodeHalfVectors(source, words, count, how.isa); i < count; ++i) {
      words[i] = static_cast<uint16_t>(EncodeFloat(FormatOf(DType::kFloat16), source[i], false));
    }
  } else if (type == DType::kFloat8E8M0) {
    for (int64_t i = 0; i < count; ++i) codes[i] = EncodeExponent(source[i], how);
    return std::none_of(source, source + count, [](float value) { return value < 0; });
  } else {
    const FloatFormat format = FormatOf(type);
    for (int64_t i = 0; i < count; ++i)
      codes[i] = static_cast<uint8_t>(EncodeFloat(format, source[i], how.saturate));
  }
  return true;
}

}  // namespace onnxfold
