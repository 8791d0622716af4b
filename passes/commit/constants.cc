#include "passes/commit/constants.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/text.h"
#include "passes/edit/numbers.h"

namespace onnxfold {
namespace {

// Reading a recipe runs it. That is worth it only for float16, whose range real weights come near.
bool IsWorthReading(const Value* value) {
  if (value == nullptr || !value->is_constant() || !IsFloat(value->fact.dtype)) return false;
  return !value->fact.constant.is_deferred() || value->fact.dtype == DType::kFloat16;
}

// Most weights are float, and are read in place.
template <typename Test>
bool WithNumbers(const Tensor& tensor, Test test) {
  if (tensor.dtype() == DType::kFloat) return test(tensor.Read().As<float>());
  return test(std::span<const double>(ReadReals(tensor)));
}

bool IsFinite(const Tensor& tensor) {
  return WithNumbers(tensor, [](auto numbers) {
    return std::ranges::all_of(numbers, [](auto number) { return std::isfinite(number); });
  });
}

// As a mask has, or the bound of a clamp.
bool HadInfinities(const Edit& edit) {
  return std::ranges::any_of(edit.removed, [](const Node* node) {
    return std::ranges::any_of(node->inputs(), [](const Value* input) {
      return IsWorthReading(input) && !IsFinite(input->fact.constant);
    });
  });
}

// The weight that stood in the constant's place, on a node of the same op.
const Value* PredecessorOf(const Value& constant, const Edit& edit) {
  for (const Use& use : constant.uses) {
    const auto old = std::ranges::find(edit.removed, use.node->op, &Node::op);
    const Value* weight = old != edit.removed.end() ? (*old)->input(use.index) : nullptr;
    if (IsWorthReading(weight) && weight->fact.dims == constant.fact.dims) return weight;
  }
  return nullptr;
}

double SmallestNormal(DType type) {
  if (type == DType::kDouble) return std::numeric_limits<double>::min();
  return type == DType::kFloat16 ? 0x1p-14 : std::numeric_limits<float>::min();
}

bool Underflows(const Tensor& numbers, const Value& predecessor) {
  const double lossy = SmallestNormal(numbers.dtype()) / 2;
  const bool has_tiny = WithNumbers(numbers, [&](auto all) {
    return std::ranges::any_of(all, [&](double number) { return std::abs(number) < lossy; });
  });
  // Addends may cancel, and that 0 is exact.
  const bool may_cancel = numbers.dims().size() <= 1;
  const auto is_kept = [&](double now, double before) {
    return std::abs(now) >= std::min(lossy, std::abs(before) / 4) || (now == 0 && may_cancel) ||
           std::isnan(now);
  };
  return has_tiny && !std::ranges::equal(ReadReals(numbers), ReadReals(predecessor.fact.constant), is_kept);
}

}  // namespace

std::optional<std::string> ConstantsFault(const Edit& edit) {
  if (edit.numerics != Numerics::kRounds) return std::nullopt;
  for (const Value* constant : edit.new_constants) {
    if (!IsWorthReading(constant)) continue;
    const DType type = constant->fact.dtype;
    const Tensor& stored = constant->fact.constant;
    const Tensor numbers = stored.is_deferred() ? Tensor::Owned(type, stored.dims(), stored.Read()) : stored;
    if (!IsFinite(numbers) && !HadInfinities(edit)) return Cat("a new constant overflows ", type);
    const Value* predecessor = PredecessorOf(*constant, edit);
    if (predecessor != nullptr && Underflows(numbers, *predecessor)) {
      return Cat("a new constant underflows ", type);
    }
  }
  return std::nullopt;
}

}  // namespace onnxfold
