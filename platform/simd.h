// Chooses among instruction sets at run time. Every choice gives the same bytes.
#pragma once

#include <cstdint>

namespace onnxfold {

enum class Isa : uint8_t { kPortable, kAvx2, kAvx512 };

// The widest that this processor has. kAvx2 includes F16C and FMA.
Isa BestIsa();

#ifdef __x86_64__
#define ONNXFOLD_AVX2 __attribute__((target("avx2,f16c,fma"), flatten))
#define ONNXFOLD_AVX512 __attribute__((target("avx512f,avx2,f16c,fma"), flatten))
#else
#define ONNXFOLD_AVX2
#define ONNXFOLD_AVX512
#endif

template <typename Loop>
ONNXFOLD_AVX2 void RunWithAvx2(Loop loop) {
  loop();
}

// Compiles `loop` twice, and runs the better one. It should capture by value and be marked `omp simd`.
template <typename Loop>
void Vectorized(Isa isa, Loop loop) {
  if (isa == Isa::kPortable) {
    loop();
  } else {
    RunWithAvx2(loop);
  }
}

}  // namespace onnxfold
