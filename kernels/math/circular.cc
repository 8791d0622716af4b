#include "kernels/math/circular.h"

#include "absl/numeric/int128.h"

namespace onnxfold::math {
namespace {

// 64 zeros, and then the binary places of 2 / pi.
constexpr std::array<uint64_t, 20> kQuartersPerRadian = {0,
                                                         0xa2f9836e4e441529,
                                                         0xfc2757d1f534ddc0,
                                                         0xdb6295993c439041,
                                                         0xfe5163abdebbc561,
                                                         0xb7246e3a424dd2e0,
                                                         0x06492eea09d1921c,
                                                         0xfe1deb1cb129a73e,
                                                         0xe88235f52ebb4484,
                                                         0xe99c7026b45f7e41,
                                                         0x3991d639835339f4,
                                                         0x9c845f8bbdf9283b,
                                                         0x1ff897ffde05980f,
                                                         0xef2f118b5a0a6d1f,
                                                         0x6d367ecf27cb09b7,
                                                         0x4f463f669e5fea2d,
                                                         0x7527bac7ebe5f17b,
                                                         0x3d0739f78a5292ea,
                                                         0x6bfb5fb11f8d5d08,
                                                         0x56033046fc7b6bab};

// 64 places, of which the first is worth 2^-place.
uint64_t PlacesFrom(int place) {
  const int word = (place + 63) / 64;
  return absl::Uint128High64(absl::MakeUint128(kQuartersPerRadian[word], kQuartersPerRadian[word + 1])
                             << (place + 63) % 64);
}

}  // namespace

// x is a whole mantissa times 2^exponent, so the places before exponent - 1 add only whole turns.
Angle Angle::Of(double x) {
  if (IsSmall(x)) return OfSmall(x);
  if (!std::isfinite(x)) return {0, kNotANumber};
  const auto bits = std::bit_cast<uint64_t>(std::abs(x));
  const absl::uint128 mantissa = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const int first = static_cast<int>(bits >> 52) - 1075 - 1;
  // Quarter turns, modulo 4, with two bits before the point.
  const absl::uint128 turn = mantissa * absl::MakeUint128(PlacesFrom(first), PlacesFrom(first + 64)) +
                             (mantissa * PlacesFrom(first + 128) >> 64);
  const absl::uint128 fraction = turn << 2;
  const bool rounds_up = (fraction >> 127) != 0;
  const absl::uint128 distance = rounds_up ? -fraction : fraction;
  const double rest = (static_cast<double>(absl::Uint128High64(distance)) * 0x1p-64 +
                       static_cast<double>(absl::Uint128Low64(distance)) * 0x1p-128) *
                      kQuarterTurn;
  const double sign = x < 0 ? -1 : 1;
  const auto quarters = static_cast<double>(absl::Uint128Low64(turn >> 126) + (rounds_up ? 1 : 0));
  return {sign * quarters, sign * (rounds_up ? -rest : rest)};
}

}  // namespace onnxfold::math
