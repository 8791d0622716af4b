// Gemm and Einsum, as MatMul.
#include <algorithm>
#include <cmath>

#include "kernels/numeric/matrix/equation.h"
#include "passes/edit/numbers.h"
#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

absl::Status LowerGemm(Speller& s, Node& node) {
  Value* a = node.input(0);
  Value* b = node.input(1);
  const int rank = a->fact.rank();
  if (IntOf(node, "transA", 0) != 0 && rank > 1) a = s.SwapAxes(a, rank - 2, rank - 1);
  if (IntOf(node, "transB", 0) != 0) b = s.Transpose(b, {1, 0});
  const float alpha = FloatOf(node, "alpha", 1);
  const float beta = node.input(2) != nullptr ? FloatOf(node, "beta", 1) : 0;
  const auto is_whole = [](float factor) { return factor == std::floor(factor); };
  if (IsInteger(a->fact.dtype) && !(is_whole(alpha) && is_whole(beta)))
    return Cannot("it scales integers by a fraction");
  const auto scaled = [&](Value* x, float factor) {
    return factor == 1 ? x : s("Mul", {x, s.Like(factor, x)});
  };
  Value* y = scaled(s("MatMul", {a, b}), alpha);
  return s.Replace(beta == 0 ? y : s("Add", {y, scaled(node.input(2), beta)}));
}

// A value with a label for each axis.
struct Factor {
  int AxisOf(int64_t label) const {
    return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
  }
  bool Has(int64_t label) const { return AxisOf(label) < std::ssize(labels); }
  Expr Extent(int64_t label) const { return value->fact.dims[AxisOf(label)]; }

  Value* value;
  Ints labels;
};

Ints Joined(ListOf<Ints> lists) {
  Ints all;
  for (const Ints& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Ints Among(const Ints& labels, absl::FunctionRef<bool(int64_t)> test) {
  Ints chosen;
  for (const int64_t label : labels) {
    if (test(label) && std::ranges::count(chosen, label) == 0) chosen.push_back(label);
  }
  return chosen;
}

// Multiplies the operands two at a time, from the left.
class EinsumSpelling {
 public:
  explicit EinsumSpelling(Speller& s) : s_(s) {}

  absl::StatusOr<Value*> Run(const Node& node) {
    Ints ranks;
    for (const Value* input : node.inputs()) ranks.push_back(input->fact.rank());
    ASSIGN_OR_RETURN(const numeric::Equation equation,
                     numeric::ParseEquation(StringOf(node, "equation"), ranks));
    const auto needed_after = [&](size_t i) {
      return Joined({equation.output, Joined(std::span(equation.inputs).subspan(i + 1))});
    };
    Factor product = Diagonals({node.input(0), equation.inputs[0]});
    for (size_t i = 1; i < equation.inputs.size(); ++i) {
      const Factor next = Diagonals({node.input(i), equation.inputs[i]});
      if (!Fits(product) || !Fits(next)) return Cannot("it is not valid");
      product = Multiply(product, next, needed_after(i));
    }
    return Arranged(
        SumOver(product, [&](int64_t label) { return std::ranges::count(equation.output, label) == 0; }),
        equation.output);
  }

  // Whether a summed axis may be 1 on one side alone. Runtimes broadcast that, which is outside the spec.
  bool trusts_the_spec() const { return trusts_the_spec_; }

 private:
  static bool Fits(const Factor& factor) { return factor.value->fact.rank() == std::ssize(factor.labels); }

  // With its axes in that order, and axes of 1 for the labels that it lacks, unless they lead.
  Value* Arranged(const Factor& factor, const Ints& order) {
    Ints permutation;
    Ints missing;
    for (const int64_t label : order) {
      if (factor.Has(label)) {
        permutation.push_back(factor.AxisOf(label));
      } else if (!permutation.empty()) {
        missing.push_back(std::ssize(permutation) + std::ssize(missing));
      }
    }
    return s_.Unsqueeze(s_.Transpose(factor.value, permutation), missing);
  }

  Factor SumOver(const Factor& factor, absl::FunctionRef<bool(int64_t)> is_summed) {
    Ints axes;
    for (const int64_t label : Among(factor.labels, is_summed)) axes.push_back(factor.AxisOf(label));
    return {s_.Reduce("ReduceSum", factor.value, axes, false),
            Among(factor.labels, [&](int64_t l) { return !is_summed(l); })};
  }

  // Of two axes that are merged into one, the diagonal is every (n + 1)th element.
  Factor Diagonals(Factor factor) {
    for (int axis = static_cast<int>(factor.labels.size()) - 1; axis > 0; --axis) {
      const int first = factor.AxisOf(factor.labels[axis]);
      if (first == axis) continue;
      const int rank = static_cast<int>(factor.labels.size());
      Ints order = Span(0, rank);
      order.erase(order.begin() + axis);
      order.insert(order.begin() + first + 1, axis);
      Value* x = s_.Transpose(factor.value, order);
      Value* side = s_.Dim(x, first);
      x = s_.Reshape(
          x, s_.Concat({s_.Dims(x, 0, first), s_.Count(x, first, first + 2), s_.Dims(x, first + 2, rank)}));
      factor.value = s_.Gather(x, s_("Mul", {s_.Iota(side), s_("Add", {side, s_.List({1})})}), first);
      factor.labels.erase(factor.labels.begin() + axis);
    }
    return factor;
  }

  Factor Multiply(const Factor& left, const Factor& right, const Ints& needed) {
    const auto is_needed = [&](int64_t label) { return std::ranges::count(needed, label) > 0; };
    const auto is_lone = [&](int64_t label) {
      return !is_needed(label) && (!left.Has(label) || !right.Has(label) ||
                                   (left.Extent(label) == 1) != (right.Extent(label) == 1));
    };
    const Factor a = SumOver(left, is_lone);
    const Factor b = SumOver(right, is_lone);
    const Ints summed = Among(a.labels, [&](int64_t label) { return !is_needed(label); });
    const Ints kept = Among(needed, [&](int64_t label) { return a.Has(label) || b.Has(label); });
    if (summed.empty()) return {s_("Mul", {Arranged(a, kept), Arranged(b, kept)}), kept};
    for (const int64_t label : summed)
      trusts_the_spec_ |= !ProvenEqual(left.Extent(label), right.Extent(label));
    if (IsMatMul(a, b, summed, kept)) return {s_("MatMul", {a.value, b.value}), kept};
    if (IsMatMul(b, a, summed, kept)) return {s_("MatMul", {b.value, a.value}), kept};
    // The operand that has the result's last axis gives the columns.
    const bool swaps = !kept.empty() && !b.Has(kept.back());
    return swaps ? Contract(b, a, summed, kept) : Contract(a, b, summed, kept);
  }

  // Whether MatMul takes the two as they are, and gives the axes in that order.
  static bool IsMatMul(const Factor& a, const Factor& b, const Ints& summed, const Ints& kept) {
    const std::span<const int64_t> x = a.labels, y = b.labels;
    const size_t x_core = std::min<size_t>(x.size(), 2), y_core = std::min<size_t>(y.size(), 2);
    if (summed.size() != 1 || x.back() != summed[0] || y[y.size() - y_core] != summed[0]) return false;
    std::span<const int64_t> longer = x.first(x.size() - x_core), shorter = y.first(y.size() - y_core);
    if (longer.size() < shorter.size()) std::swap(longer, shorter);
    Ints result(longer.begin(), longer.end());
    if (x_core == 2) result.push_back(x[x.size() - 2]);
    if (y_core == 2) result.push_back(y.back());
    return result == kept && std::ranges::equal(longer.last(shorter.size()), shorter);
  }

  // As the batch, and one axis for each of the two groups.
  Value* AsMatrices(const Factor& factor, const Ints& batch, const Ints& rows, const Ints& columns) {
    Value* x = Arranged(factor, Joined({batch, rows, columns}));
    if (rows.size() == 1 && columns.size() == 1) return x;
    const int first = static_cast<int>(batch.size()), second = first + static_cast<int>(rows.size());
    return s_.Reshape(x, s_.Concat({s_.Dims(x, 0, first), s_.Count(x, first, second),
                                    s_.Count(x, second, x->fact.rank())}));
  }

  Factor Contract(const Factor& a, const Factor& b, const Ints& summed, const Ints& kept) {
    const Ints shared = Among(kept, [&](int64_t label) { return a.Has(label) && b.Has(label); });
    Ints rows = Among(kept, [&](int64_t label) { return !b.Has(label); });
    const Ints columns = Among(kept, [&](int64_t label) { return !a.Has(label); });
    const Ints labels = Joined({shared, rows, columns});
    // Against a single matrix, the rows need no merging.
    Ints batch = shared;
    if (shared.empty() && rows.size() > 1) {
      batch.assign(rows.begin(), rows.end() - 1);
      rows = {rows.back()};
    }
    Value* y = s_("MatMul", {AsMatrices(a, batch, rows, summed), AsMatrices(b, shared, summed, columns)});
    if (rows.size() == 1 && columns.size() == 1) return {y, labels};
    std::vector<Value*> dims = {s_.Dims(y, 0, static_cast<int>(batch.size()))};
    for (const int64_t label : rows) dims.push_back(s_.Dim(a.value, a.AxisOf(label)));
    for (const int64_t label : columns) dims.push_back(s_.Dim(b.value, b.AxisOf(label)));
    return {s_.Reshape(y, s_.Concat(dims)), labels};
  }

  Speller& s_;
  bool trusts_the_spec_ = false;
};

absl::Status LowerEinsum(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(Value* const y, EinsumSpelling(s).Run(node));
  return s.Replace(y);
}

// Those that `value` needs, and that will not fold.
int CountDrafts(const Value* value, int most) {
  if (value == nullptr || value->producer == nullptr || !value->producer->draft || value->fact.constant)
    return 0;
  int count = 1;
  for (const Value* input : value->producer->inputs())
    count += count <= most ? CountDrafts(input, most - count) : 0;
  return count;
}

constexpr Lowering kProductLowerings[] = {{"Einsum", LowerEinsum}, {"Gemm", LowerGemm}};

}  // namespace

std::span<const Lowering> ProductLowerings() { return kProductLowerings; }

// Sound: the same products are summed, in another order.
bool SimplifyEinsum(Rewriter& r, Node& node) {
  if (node.inputs().size() > 2) return false;
  Speller speller(r, node);
  EinsumSpelling spelling(speller);
  Value* y = spelling.Run(node).value_or(nullptr);
  if (y == nullptr || spelling.trusts_the_spec() || CountDrafts(y, 1) > 1) return false;
  if (y != node.input(0) && ProducerOf(y, "Transpose") == nullptr && IsFloat(y->fact.dtype))
    r.Weaken(Numerics::kRounds);
  return r.Replace(node, y);
}

}  // namespace onnxfold::opsets
