#include "passes/edit/numbers.h"

#include <algorithm>
#include <cmath>

#include "kernels/formats/convert.h"
#include "passes/edit/match.h"

namespace onnxfold {

bool IsPlainType(DType type) {
  return type == DType::kBool || (IsInteger(type) && BitWidth(type) >= 8) ||
         (IsFloat(type) && BitWidth(type) >= 16);
}

std::optional<double> ScalarOf(const Value* value) {
  return value != nullptr && value->fact.StaticCount() == 1 ? UniformNumber(value) : std::nullopt;
}

bool IsAbout(double number, double wanted, DType type) {
  const double tolerance = type == DType::kFloat16 ? 0x1p-10 : 0x1p-20;
  return std::abs(number - wanted) <= tolerance * std::abs(wanted);
}

bool AddendsMerge(double first, double second) {
  const bool is_swallowed = second != 0 && std::abs(second) < 0x1p-16 * std::abs(first);
  return !is_swallowed && std::abs(first) <= 256 * std::max(std::abs(first + second), 1.0);
}

std::vector<double> ReadReals(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, values.data(), tensor.count());
  return values;
}

Tensor RealTensor(DType type, std::span<const int64_t> dims, std::span<const double> values) {
  Buffer buffer(values.size() * ElementWidth(type));
  ConvertElements(DType::kDouble, values.data(), type, buffer.data(), std::ssize(values));
  return Tensor::Owned(type, dims, std::move(buffer).Freeze());
}

double LargestMagnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values)
    largest = std::max(largest, std::isnan(value) ? INFINITY : std::abs(value));
  return largest;
}

}  // namespace onnxfold
