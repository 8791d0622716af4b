#include "passes/rules/attention/strided.h"

#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/operands.h"

namespace onnxfold::attention {

std::optional<Expr> Quotient(Expr a, Expr b) {
  if (!a.known() || !b.known() || a == 0 || b == 0) return std::nullopt;
  return ProvenEqual(a, b) ? Expr(1) : ExactQuotient(Resolve(a), Resolve(b));
}

std::optional<int64_t> StartInSplit(const Node& split, const Value& result, int axis) {
  int64_t start = 0;
  for (const Value* piece : split.outputs()) {
    if (piece == nullptr || !piece->fact.has_shape() || !piece->fact.dims[axis].is_constant()) break;
    if (piece == &result) return start;
    start += piece->fact.dims[axis].value();
  }
  return std::nullopt;
}

Strided::Strided(std::span<const Expr> source_dims) {
  Reshape(source_dims);
  if (const Expr count = Product(dims_); count != 1) runs_.push_back({count, 1});
}

void Strided::Reshape(std::span<const Expr> dims) {
  Exprs resolved;
  for (const Expr dim : dims) resolved.push_back(Resolve(dim));
  dims_ = std::move(resolved);
}

std::optional<std::vector<Runs>> Strided::Axes() const {
  Runs left(runs_.rbegin(), runs_.rend());
  std::vector<Runs> axes;
  for (Expr length : dims_) {
    Runs& axis = axes.emplace_back();
    while (length != 1) {
      if (left.empty()) return std::nullopt;
      Run& run = left.back();
      if (const std::optional<Expr> rest = Quotient(length, run.size)) {
        axis.push_back(run);
        left.pop_back();
        length = *rest;
      } else if (const std::optional<Expr> inner = Quotient(run.size, length)) {
        axis.push_back({length, run.stride * *inner});
        run.size = *inner;
        length = 1;
      } else {
        return std::nullopt;
      }
    }
  }
  return left.empty() ? std::optional(std::move(axes)) : std::nullopt;
}

void Strided::SetAxes(const std::vector<Runs>& axes) {
  runs_.clear();
  dims_.clear();
  for (const Runs& axis : axes) {
    Expr& length = dims_.emplace_back(1);
    for (const Run& run : axis) {
      length = length * run.size;
      if (run.size == 1) continue;
      if (!runs_.empty() && run.stride.known() && runs_.back().stride == run.size * run.stride) {
        runs_.back() = {runs_.back().size * run.size, run.stride};
      } else {
        runs_.push_back(run);
      }
    }
  }
}

bool Strided::Transpose(std::span<const int64_t> perm) {
  if (std::ranges::is_sorted(perm)) return true;
  const std::optional<std::vector<Runs>> axes = Axes();
  if (!axes || axes->size() != perm.size()) return false;
  std::vector<Runs> moved;
  for (const int64_t axis : perm) moved.push_back((*axes)[static_cast<size_t>(axis)]);
  SetAxes(moved);
  return true;
}

bool Strided::RepeatTo(std::span<const Expr> dims) {
  if (dims.size() < dims_.size()) return false;
  dims_ = WithRank(dims_, static_cast<int>(dims.size()));
  if (ProvenEqual(dims_, dims)) return true;
  std::optional<std::vector<Runs>> axes = Axes();
  if (!axes) return false;
  for (size_t i = 0; i < dims.size(); ++i) {
    const std::optional<Expr> times = Quotient(dims[i], dims_[i]);
    if (!times) return false;
    (*axes)[i].insert((*axes)[i].begin(), {*times, 0});
  }
  SetAxes(*axes);
  return true;
}

std::optional<int64_t> Strided::DropRepeats(int axis) {
  std::optional<std::vector<Runs>> axes = Axes();
  if (!axes) return std::nullopt;
  Runs& runs = (*axes)[axis];
  if (runs.empty() || runs.back().stride != 0 || !runs.back().size.is_constant()) return 1;
  const int64_t times = runs.back().size.value();
  runs.pop_back();
  SetAxes(*axes);
  return times;
}

bool Strided::Cut(int axis, int64_t start, int64_t length) {
  std::optional<std::vector<Runs>> axes = Axes();
  if (!axes || (*axes)[axis].size() != 1 || length < 1) return false;
  Run& run = (*axes)[axis][0];
  offset_ = offset_ + run.stride * start;
  run.size = length;
  SetAxes(*axes);
  return true;
}

// One position, or each position several times in a row.
bool Strided::FollowGather(const Node& gather) {
  const std::optional<int> axis = AxisIn(IntOf(gather, "axis", 0), static_cast<int>(dims_.size()));
  if (!axis || !dims_[*axis].is_constant()) return false;
  const std::optional<Ints> indices = gather.input(1)->fact.IntConstants();
  const int64_t length = dims_[*axis].value();
  if (!indices || indices->empty() || length < 1) return false;
  if (indices->size() == 1) {
    const int64_t index = indices->front();
    return index >= -length && index < length && Cut(*axis, index < 0 ? index + length : index, 1);
  }
  std::optional<std::vector<Runs>> axes = Axes();
  if (!axes || std::ssize(*indices) % length != 0) return false;
  const int64_t times = std::ssize(*indices) / length;
  for (int64_t i = 0; i < std::ssize(*indices); ++i) {
    if ((*indices)[i] != i / times) return false;
  }
  (*axes)[*axis].push_back({times, 0});
  SetAxes(*axes);
  return true;
}

bool Strided::Follow(const Node& node, const Value& result) {
  if (!result.fact.has_shape()) return false;
  const Exprs& dims = result.fact.dims;
  if (node.Is("Transpose")) {
    const std::optional<Ints> perm = PermutationOf(node);
    if (!perm || !Transpose(*perm)) return false;
  } else if (IsAnyOf(node, {"Expand", "Tile"})) {
    if (!RepeatTo(dims)) return false;
  } else if (node.Is("Gather")) {
    if (!FollowGather(node)) return false;
  } else if (node.Is("Split")) {
    const std::optional<int> axis = AxisIn(IntOf(node, "axis", 0), result.fact.rank());
    const std::optional<int64_t> start = axis ? StartInSplit(node, result, *axis) : std::nullopt;
    if (!start || !Cut(*axis, *start, dims[*axis].value())) return false;
  } else if (node.Is("Slice")) {
    const std::optional<std::vector<AxisRange>> ranges = RangesOf(node);
    if (!ranges) return false;
    for (const AxisRange& range : *ranges) {
      if (range.step != 1 || !dims_[range.axis].is_constant()) return false;
      const AxisRange within = Clamped(range, dims_[range.axis].value());
      if (!Cut(static_cast<int>(range.axis), within.start, within.end - within.start)) return false;
    }
  } else if (!IsView(&node)) {
    return false;
  }
  Reshape(dims);
  return true;
}

}  // namespace onnxfold::attention
