// The numbers that constants hold, as rules read, compare and make them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace onnxfold {

// float and float16: runtimes that have an op at all have it for these.
inline bool IsCommonFloat(DType type) { return type == DType::kFloat || type == DType::kFloat16; }
// Bool, and the integers and floats of at least a byte, without the 8-bit floats.
bool IsPlainType(DType type);
// The number that a value with one element holds.
std::optional<double> ScalarOf(const Value* value);
// Whether a constant of that type, perhaps written with few digits, stands for `wanted`.
bool IsAbout(double number, double wanted, DType type);
// Whether adding the two numbers in turn is much the same as adding their sum. A tiny second one guards
// against 0, as in (x - 1) + 1e-10, and two large ones that cancel round x to a whole number.
bool AddendsMerge(double first, double second);
// For float tensors.
std::vector<double> ReadReals(const Tensor& tensor);
Tensor RealTensor(DType type, std::span<const int64_t> dims, std::span<const double> values);
double LargestMagnitude(std::span<const double> values);

}  // namespace onnxfold
