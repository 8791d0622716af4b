// The few nodes that make a strided view of a tensor a tensor of its own.
#pragma once

#include <optional>
#include <span>

#include "passes/rules/attention/dims.h"
#include "passes/rules/attention/strided.h"

namespace onnxfold::attention {

// Costs count in thirds of a node, since a query, a key and a value may share one.
inline constexpr int kNodeCost = 3;

// A view, then a Transpose or a cut of the last axis, and a view again. Any of them may be left out.
struct Rearrangement {
  Exprs before;
  Ints perm;
  std::optional<int64_t> cut_start;
  Exprs after;
  int cost = 0;
};

std::optional<Rearrangement> PlanRearrangement(const Rewriter& rewriter, std::span<const Expr> source,
                                               const Strided& view);
Value* EmitRearrangement(const DimSpeller& speller, Value* source, const Rearrangement& plan);

}  // namespace onnxfold::attention
