// DequantizePacked, which decodes GGUF's blocks, and the shapes of Pack and Unpack.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// The fields of one block, by their byte offsets.
struct Block {
  float Number(int offset, DType type) const {
    alignas(float) std::array<std::byte, sizeof(float)> stored{};
    std::memcpy(stored.data(), bytes + offset, ElementWidth(type));
    float value = 0;
    ConvertElements(type, stored.data(), DType::kFloat, &value, 1);
    return value;
  }
  float Half(int offset) const { return Number(offset, DType::kFloat16); }
  int Signed(int offset) const { return static_cast<int8_t>(bytes[offset]); }
  // Code `i` of an array in which each run of `run` bytes gives its lowest bits first, then the next.
  int Code(int offset, int bits, int run, int i) const {
    const int planes = 8 / bits;
    return (bytes[offset + i / (run * planes) * run + i % run] >> (i / run % planes * bits)) &
           ((1 << bits) - 1);
  }
  int FiveBits(int offset, int i) const { return Code(offset + 4, 4, 16, i) | Code(offset, 1, 1, i) << 4; }

  const uint8_t* bytes;
};

float Times(float scale, int code) { return scale * static_cast<float>(code); }

constexpr std::array<int, 16> kNonLinearLevels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                                  1,    13,   25,  38,  53,  69,  89,  113};

int TwiceFloat4(int code) {
  constexpr std::array<int, 8> kMagnitudes = {0, 1, 2, 3, 4, 6, 8, 12};
  return code < 8 ? kMagnitudes[code] : -kMagnitudes[code - 8];
}

// Q4_K and Q5_K have a six-bit scale and a six-bit minimum for each 32 elements.
float ScaleByGroup(Block b, int i, int code) {
  const int group = i / 32;
  const auto six_bits = [&](int which) {
    const int offset = 4 + 4 * which + group % 4;
    return group < 4 ? b.bytes[offset] & 63
                     : b.Code(12, 4, 4, 4 * which + group % 4) | (b.bytes[offset] >> 6) << 4;
  };
  return Times(Times(b.Half(0), six_bits(0)), code) - Times(b.Half(2), six_bits(1));
}

// Each byte is a fraction of 256 whose digits in base 3 are the codes.
float DecodeTernary(Block b, int i) {
  const int offset = i < 160 ? 0 : i < 240 ? 32 : 48, run = i < 160 ? 32 : i < 240 ? 16 : 4;
  const int within = i - 5 * offset;
  constexpr std::array<int, 5> kPowers = {1, 3, 9, 27, 81};
  return Times(b.Half(52), b.bytes[offset + within % run] * kPowers[within / run] % 256 * 3 / 256 - 1);
}

// Its scales have no sign, and the pattern of NaN means zero.
float DecodeNvidiaFloat4(Block b, int i) {
  const float scale = b.Number(i / 16, DType::kFloat8E4M3FN);
  const float magnitude = b.bytes[i / 16] == 0x7F ? 0 : std::isnan(scale) ? 480 : std::abs(scale);
  return Times(magnitude / 2, TwiceFloat4(b.Code(4, 4, 8, i)));
}

struct BlockFormat {
  std::string_view name;
  int elements;
  int bytes;
  float (*decode)(Block block, int i);
};

constexpr std::array<BlockFormat, 20> kBlockFormats = {{
    {"gguf:q1_0", 128, 18, [](Block b, int i) { return Times(b.Half(0), 2 * b.Code(2, 1, 1, i) - 1); }},
    {"gguf:q2_0", 64, 18, [](Block b, int i) { return Times(b.Half(0), b.Code(2, 2, 1, i) - 1); }},
    {"gguf:q4_0", 32, 18, [](Block b, int i) { return Times(b.Half(0), b.Code(2, 4, 16, i) - 8); }},
    {"gguf:q4_1", 32, 20, [](Block b, int i) { return Times(b.Half(0), b.Code(4, 4, 16, i)) + b.Half(2); }},
    {"gguf:q5_0", 32, 22, [](Block b, int i) { return Times(b.Half(0), b.FiveBits(2, i) - 16); }},
    {"gguf:q5_1", 32, 24, [](Block b, int i) { return Times(b.Half(0), b.FiveBits(4, i)) + b.Half(2); }},
    {"gguf:q8_0", 32, 34, [](Block b, int i) { return Times(b.Half(0), b.Signed(2 + i)); }},
    {"gguf:q8_1", 32, 36, [](Block b, int i) { return Times(b.Half(0), b.Signed(4 + i)); }},
    {"gguf:q2_k", 256, 84,
     [](Block b, int i) {
       const int group = b.bytes[i / 16];
       return Times(Times(b.Half(80), group & 15), b.Code(16, 2, 32, i)) - Times(b.Half(82), group >> 4);
     }},
    {"gguf:q3_k", 256, 110,
     [](Block b, int i) {
       const int scale = (b.Code(96, 4, 8, i / 16) | b.Code(104, 2, 4, i / 16) << 4) - 32;
       return Times(Times(b.Half(108), scale), (b.Code(32, 2, 32, i) | b.Code(0, 1, 32, i) << 2) - 4);
     }},
    {"gguf:q4_k", 256, 144, [](Block b, int i) { return ScaleByGroup(b, i, b.Code(16, 4, 32, i)); }},
    {"gguf:q5_k", 256, 176,
     [](Block b, int i) { return ScaleByGroup(b, i, b.Code(48, 4, 32, i) | b.Code(16, 1, 32, i) << 4); }},
    {"gguf:q6_k", 256, 210,
     [](Block b, int i) {
       return Times(Times(b.Half(208), b.Signed(192 + i / 16)),
                    (b.Code(0, 4, 64, i) | b.Code(128, 2, 32, i) << 4) - 32);
     }},
    {"gguf:q8_k", 256, 292,
     [](Block b, int i) { return Times(b.Number(0, DType::kFloat), b.Signed(4 + i)); }},
    {"gguf:iq4_nl", 32, 18,
     [](Block b, int i) { return Times(b.Half(0), kNonLinearLevels[b.Code(2, 4, 16, i)]); }},
    {"gguf:iq4_xs", 256, 136,
     [](Block b, int i) {
       const int scale = (b.Code(4, 4, 1, i / 32) | b.Code(2, 2, 1, i / 32) << 4) - 32;
       return Times(Times(b.Half(0), scale), kNonLinearLevels[b.Code(8, 4, 16, i)]);
     }},
    {"gguf:tq1_0", 256, 54, DecodeTernary},
    {"gguf:tq2_0", 256, 66, [](Block b, int i) { return Times(b.Half(64), b.Code(0, 2, 32, i) - 1); }},
    {"gguf:mxfp4", 32, 17,
     [](Block b, int i) {
       return Times(std::ldexp(1.0F, b.bytes[0] - 128), TwiceFloat4(b.Code(1, 4, 16, i)));
     }},
    {"gguf:nvfp4", 64, 36, DecodeNvidiaFloat4},
}};

Outcome DequantizePacked(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, NumberType(c, "output_dtype"));
  const auto shape = c.IntList("shape");
  if (shape.empty() || !ElementCount(shape).ok())
    return c.Invalid("shape must be that of a tensor with an axis");
  c.SetShape(0, type, ToExprs(shape));
  const auto format = std::ranges::find(kBlockFormats, c.String("format"), &BlockFormat::name);
  if (format == kBlockFormats.end()) return Declined("its format has no decoder");
  if (!c.InputsAreConstant()) return Done();
  if (c.in(0).dtype != DType::kUint8 || shape.back() % format->elements != 0 ||
      c.Count(0) != SaturatingMul(c.OutCount(0) / format->elements, format->bytes)) {
    return c.Invalid("the input must be the bytes of whole blocks that fill the shape");
  }
  if (!c.options().fold_dequantize) {
    c.Withhold(Obstacle::kQuantized);
    return Done();
  }
  if (!c.EvaluateOrDefer(Rounds({c.OutCount(0), 4}))) return Done();
  const auto x = c.Read<uint8_t>(0);
  const auto y = c.Write<float>(0);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    y[i] = format->decode({&x[i / format->elements * format->bytes]}, static_cast<int>(i % format->elements));
  }
  return Done();
}

Outcome Pack(OpContext& c) {
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), c.in(0).rank()));
  const DType type = DTypeFromCode(c.Int("output_type", static_cast<int64_t>(DType::kUint8)));
  if (type != DType::kUint8 && type != DType::kUint32)
    return c.Invalid("output_type must be uint8 or uint32");
  Exprs dims = c.in(0).dims;
  if (c.HasAttribute("bits")) {
    ASSIGN_OR_RETURN(const int64_t bits, PositiveInt(c, "bits"));
    dims[axis] = dims[axis] * bits;
  } else {
    ASSIGN_OR_RETURN(const int64_t radix, PositiveInt(c, "radix"));
    ASSIGN_OR_RETURN(const int64_t group, PositiveInt(c, "group_size"));
    const int64_t codes = group < 64 ? Rounds(Ints(group, radix)) : kInt64Max;
    if (codes == kInt64Max) return c.Invalid("a group must fit in 63 bits");
    dims[axis] = CeilDiv(dims[axis], group) * static_cast<int64_t>(std::bit_width<uint64_t>(codes - 1));
  }
  dims[axis] = CeilDiv(dims[axis], BitWidth(type));
  c.SetShape(0, type, dims);
  return Done();
}

Outcome Unpack(OpContext& c) {
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), c.in(0).rank()));
  Exprs dims = c.in(0).dims;
  ASSIGN_OR_RETURN(dims[axis], AsSize(c, c.IntScalar(1)));
  c.SetShape(0, DType::kUint8, dims);
  return Done();
}

}  // namespace

void RegisterPacking(Registry& registry) {
  registry.Add("DequantizePacked", DequantizePacked, {.since = 29});
  registry.Add("Pack", Pack, {1, kShapeOnly, "", 29});
  registry.Add("Unpack", Unpack, {2, kShapeOnly, "", 29});
}

}  // namespace onnxfold::nn
