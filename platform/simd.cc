#include "platform/simd.h"

namespace onnxfold {

Isa BestIsa() {
#ifdef __x86_64__
  // Every processor with these two has F16C, which clang 14 cannot ask for.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512f") ? Isa::kAvx512 : Isa::kAvx2;
  }
#endif
  return Isa::kPortable;
}

}  // namespace onnxfold
