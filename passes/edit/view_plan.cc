#include "passes/edit/view_plan.h"

#include <algorithm>

namespace onnxfold {
namespace {

// The positions of the 1s that `longer` has besides the dims of `shorter`.
std::optional<Ints> ExtraOnes(std::span<const Expr> shorter, std::span<const Expr> longer) {
  if (shorter.size() >= longer.size()) return std::nullopt;
  Ints axes;
  size_t matched = 0;
  for (size_t i = 0; i < longer.size(); ++i) {
    if (matched < shorter.size() && ProvenEqual(shorter[matched], longer[i])) {
      ++matched;
    } else if (longer[i] == 1) {
      axes.push_back(static_cast<int64_t>(i));
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

std::optional<ViewPlan> PlanFlatten(std::span<const Expr> from, std::span<const Expr> to) {
  for (size_t axis = 0; to.size() == 2 && axis <= from.size(); ++axis) {
    if (ProvenEqual(Product(from.first(axis)), to[0]) && ProvenEqual(Product(from.subspan(axis)), to[1])) {
      return ViewPlan{"Flatten", {static_cast<int64_t>(axis)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<ViewPlan> PlanReshape(std::span<const Expr> from, std::span<const Expr> to,
                                    ViewOptions options) {
  constexpr int64_t kAllowZeroSince = 14;
  if (std::optional<Ints> numbers = ToInts(to); numbers && std::ranges::count(*numbers, 0) > 0) {
    if (options.opset >= kAllowZeroSince) return ViewPlan{"Reshape", *std::move(numbers), true};
  }
  ViewPlan plan = {"Reshape"};
  bool copies_are_positive = true;
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i].is_constant() && to[i].value() > 0) {
      plan.operand.push_back(to[i].value());
    } else if (options.copy_dims && i < from.size() && ProvenEqual(from[i], to[i])) {
      plan.operand.push_back(0);
      copies_are_positive &= ProvenLe(1, to[i]);
    } else {
      plan.operand.push_back(-1);
    }
  }
  // A -1 is undefined beside a dim of 0.
  const int64_t inferred = std::ranges::count(plan.operand, -1);
  return inferred == 0 || (inferred == 1 && copies_are_positive) ? std::optional(plan) : std::nullopt;
}

std::optional<ViewPlan> PlanView(std::span<const Expr> from, std::span<const Expr> to, ViewOptions options) {
  if (std::optional<Ints> axes = ExtraOnes(from, to)) return ViewPlan{"Unsqueeze", *std::move(axes)};
  if (std::optional<Ints> axes = ExtraOnes(to, from)) return ViewPlan{"Squeeze", *std::move(axes)};
  if (std::optional<ViewPlan> plan = PlanReshape(from, to, options)) return plan;
  // Before opset 9, Flatten takes only floats.
  constexpr int64_t kFlattenAnyTypeSince = 9;
  return options.opset >= kFlattenAnyTypeSince ? PlanFlatten(from, to) : std::nullopt;
}

}  // namespace onnxfold
