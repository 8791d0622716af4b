// How one op with constant operands gives a tensor another shape, at every size of its dims.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ir/expr.h"

namespace onnxfold {

struct ViewPlan {
  std::string_view op;      // Reshape, Flatten, Squeeze or Unsqueeze.
  Ints operand;             // The target, the axis or the axes.
  bool allow_zero = false;  // For Reshape.
};

struct ViewOptions {
  int64_t opset = 0;
  bool copy_dims = true;  // A target may hold 0 for "as in the input".
};

// The shapes have equally many elements.
std::optional<ViewPlan> PlanView(std::span<const Expr> from, std::span<const Expr> to, ViewOptions options);
std::optional<ViewPlan> PlanReshape(std::span<const Expr> from, std::span<const Expr> to,
                                    ViewOptions options);

}  // namespace onnxfold
