#if !defined(__x86_64__) && !defined(__aarch64__)
#include "platform/vector_loops.h"

namespace onnxfold {

Isa BestIsa() { return Isa::kPortable; }

int64_t DecodeHalfVectors(const uint16_t* /*source*/, float* /*target*/, int64_t /*count*/, Isa /*isa*/) {
  return 0;
}

int64_t EncodeHalfVectors(const float* /*source*/, uint16_t* /*target*/, int64_t /*count*/, Isa /*isa*/) {
  return 0;
}

bool MultiplyWholeTile(const ProductTile<float>& /*tile*/, Isa /*isa*/) { return false; }

}  // namespace onnxfold
#endif
