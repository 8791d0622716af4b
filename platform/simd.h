// Chooses among instruction sets at run time. Every choice gives the same bytes.
#pragma once

#include <cstdint>

namespace onnxfold {

enum class Isa : uint8_t { kPortable, kNeon, kAvx2, kAvx512 };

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
// NEON is part of every arm64 processor, so there the one form is vector code.
template <typename Loop>
void Vectorized([[maybe_unused]] Isa isa, Loop loop) {
#ifdef __x86_64__
  if (isa >= Isa::kAvx2) return RunWithAvx2(loop);
#endif
  loop();
}

}  // namespace onnxfold
