#include "ir/bit_packing.h"

namespace onnxfold {

Bytes UnpackBits(const Bytes& packed, int bits, int64_t count) {
  Buffer elements(count);
  const uint8_t* next = packed.As<uint8_t>().data();
  uint32_t pending = 0;
  int held = 0;
  for (uint8_t& element : elements.As<uint8_t>()) {
    if (held < bits) {
      pending |= uint32_t{*next++} << held;
      held += 8;
    }
    element = pending & ((1U << bits) - 1);
    pending >>= bits;
    held -= bits;
  }
  return std::move(elements).Freeze();
}

Bytes PackBits(const Bytes& elements, int bits) {
  Buffer packed((elements.size() * bits + 7) / 8);
  uint8_t* next = packed.As<uint8_t>().data();
  uint32_t pending = 0;
  int held = 0;
  for (const uint8_t element : elements.As<uint8_t>()) {
    pending |= (element & ((1U << bits) - 1)) << held;
    held += bits;
    if (held >= 8) {
      *next++ = pending & 0xFF;
      pending >>= 8;
      held -= 8;
    }
  }
  if (held > 0) *next = pending;
  return std::move(packed).Freeze();
}

}  // namespace onnxfold
