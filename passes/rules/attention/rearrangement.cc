#include "passes/rules/attention/rearrangement.h"

#include <algorithm>
#include <array>

namespace onnxfold::attention {
namespace {

int CostOfView(const Rewriter& rewriter, std::span<const Expr> from, std::span<const Expr> to) {
  // A target that is not constant takes a few nodes to compute.
  return ProvenEqual(from, to) ? 0 : rewriter.CanView(from, to) ? kNodeCost : 3 * kNodeCost;
}

// The same stretch of each row, as one of several packed projections is.
std::optional<Rearrangement> PlanCut(const Rewriter& rewriter, std::span<const Expr> source,
                                     const Strided& view) {
  const Runs& runs = view.runs();
  if (runs.size() != 2 || runs[1].stride != 1 || runs[1].size != view.dims().back()) return std::nullopt;
  const std::optional<Ints> numbers = ToInts(std::array{view.offset(), runs[1].size, runs[0].stride});
  if (!numbers || (*numbers)[0] + (*numbers)[1] > (*numbers)[2] ||
      !ProvenEqual(runs[0].size * runs[0].stride, Product(source))) {
    return std::nullopt;
  }
  Rearrangement plan = {.before = view.dims(), .cut_start = (*numbers)[0], .after = view.dims()};
  plan.before.back() = runs[0].stride;
  plan.cost = (CostOfView(rewriter, source, plan.before) + kNodeCost) / 3;
  return plan;
}

std::optional<Rearrangement> PlanTranspose(const Rewriter& rewriter, std::span<const Expr> source,
                                           const Strided& view) {
  const std::optional<std::vector<Runs>> axes = view.Axes();
  if (!axes) return std::nullopt;
  Runs pieces;
  for (const Runs& axis : *axes) {
    if (axis.empty()) pieces.push_back({1, 0});
    pieces.insert(pieces.end(), axis.begin(), axis.end());
  }
  Rearrangement plan = {
      .before = Exprs(pieces.size(), 1), .perm = Ints(pieces.size(), -1), .after = view.dims()};
  // From the source's last axis on, the next piece is the one whose stride spans those placed so far.
  Expr span = 1;
  for (size_t place = pieces.size(); place-- > 0;) {
    size_t next = place;
    if (pieces[place].size != 1) {
      for (next = 0; next < pieces.size(); ++next) {
        if (plan.perm[next] < 0 && pieces[next].size != 1 && pieces[next].stride == span) break;
      }
      if (next == pieces.size()) return std::nullopt;
    }
    plan.perm[next] = static_cast<int64_t>(place);
    plan.before[place] = pieces[next].size;
    span = span * pieces[next].size;
  }
  Exprs moved;
  for (const Run& piece : pieces) moved.push_back(piece.size);
  plan.cost = CostOfView(rewriter, source, plan.before) + kNodeCost + CostOfView(rewriter, moved, plan.after);
  return plan;
}

}  // namespace

std::optional<Rearrangement> PlanRearrangement(const Rewriter& rewriter, std::span<const Expr> source,
                                               const Strided& view) {
  if (view.offset() != 0 || !ProvenEqual(Product(source), Product(view.dims())))
    return PlanCut(rewriter, source, view);
  if (!view.keeps_order()) return PlanTranspose(rewriter, source, view);
  return Rearrangement{
      .before = view.dims(), .after = view.dims(), .cost = CostOfView(rewriter, source, view.dims())};
}

Value* EmitRearrangement(const DimSpeller& speller, Value* source, const Rearrangement& plan) {
  Value* value = speller.View(source, plan.before);
  if (value == nullptr) return nullptr;
  if (plan.cut_start) {
    return speller.rewriter().EmitSlice(value, {*plan.cut_start},
                                        {*plan.cut_start + plan.after.back().value()},
                                        {std::ssize(plan.after) - 1});
  }
  if (plan.perm.empty()) return value;
  return speller.View(speller.rewriter().Emit("Transpose", {value}, {IntsAttribute("perm", plan.perm)}),
                      plan.after);
}

}  // namespace onnxfold::attention
