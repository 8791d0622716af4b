// The few C++ types that loops compute in, and checks on operands' element types.
#pragma once

#include <cstdint>

#include "kernels/op/op_context.h"

namespace onnxfold::numeric {

// Each of these calls `loop` with a zero of the type to compute in. Rounding float's sum, product,
// quotient or root to a narrower float gives what computing in that type would.
template <typename Loop>
auto WithFloatType(DType type, Loop loop) {
  return type == DType::kDouble ? loop(double{}) : loop(float{});
}
template <typename Loop>
auto WithIntegerType(DType type, Loop loop) {
  return type == DType::kUint64 ? loop(uint64_t{}) : loop(int64_t{});
}
// Keeps every value, and so their order.
template <typename Loop>
auto WithOrderedType(DType type, Loop loop) {
  return IsFloat(type) ? WithFloatType(type, loop) : WithIntegerType(type, loop);
}
// For sums and products, which wrap the same way with a sign and without.
template <typename Loop>
auto WithWrappingType(DType type, Loop loop) {
  return IsFloat(type) ? WithFloatType(type, loop) : loop(uint64_t{});
}

// Invalid unless the inputs in [first, end) that are there have one element type.
Outcome RequireOneType(OpContext& c, int first, int end);
// For an op with any number of inputs, none of them optional.
Outcome RequireAllInputs(OpContext& c);
// Declined unless input 0 is a float.
Outcome RequireFloat(const OpContext& c);
// The element type that an attribute names, or `otherwise` if it is absent or 0.
absl::StatusOr<DType> TypeAttribute(OpContext& c, std::string_view name, DType otherwise);
// Makes an output a tensor of that type, with the shape of `like` if that is known.
void SetTypeLike(OpContext& c, int output, DType type, const Fact& like);

}  // namespace onnxfold::numeric
