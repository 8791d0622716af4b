// Evaluator::Complete: the canonical form of a fact, and the merging of two about one value.
#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "kernels/evaluation/evaluator.h"
#include "kernels/formats/convert.h"

namespace onnxfold {
namespace {

// An unknown vector up to this length may be a shape, so its elements are worth symbols.
constexpr int64_t kMostDataSymbols = 8;
constexpr int64_t kLargestEagerFill = 4096;

// Both are right. The order is well-founded, so visiting a node again and again comes to an end.
Expr Simpler(Expr fresh, Expr old, int scope) {
  if (fresh == old || fresh.is_constant()) return fresh;
  old = Resolve(old);
  if (old.is_constant()) return old;
  // An inlined node's symbols were made for a subgraph, where others may make assumptions about them.
  if (!old.known() || old.node()->scope > scope) return fresh;
  if (!fresh.known()) return old;
  const auto rank = [](Expr e) { return std::tuple(e.node()->newest_symbol, e.node()->weight); };
  return rank(fresh) < rank(old) ? fresh : old;
}

void MergeLists(Exprs& fresh, const Exprs& old, int scope) {
  if (fresh.empty()) fresh.resize(old.size());
  if (fresh.size() != old.size()) return;
  for (size_t i = 0; i < fresh.size(); ++i) fresh[i] = Simpler(fresh[i], old[i], scope);
}

void MergeFacts(Fact& fact, const Fact& before, int scope) {
  if (fact.kind == ValueKind::kUnknown) fact.kind = before.kind;
  if (fact.kind != before.kind) return;
  if (fact.dtype == DType::kUndefined) fact.dtype = before.dtype;
  // An empty sequence makes any claim about its members true, so those claims are not merged.
  if (!fact.is_tensor() || fact.dtype != before.dtype) return;
  if (std::max(fact.least, before.least) <= std::min(fact.greatest, before.greatest)) {
    fact.least = std::max(fact.least, before.least);
    fact.greatest = std::min(fact.greatest, before.greatest);
    fact.may_be_nan = fact.may_be_nan && before.may_be_nan;
  }
  if (!before.ranked) return;
  if (fact.ranked && fact.rank() != before.rank()) return;
  fact.ranked = true;
  MergeLists(fact.dims, before.dims, scope);
  if (before.constant && fact.StaticShape() == before.StaticShape()) fact.constant = before.constant;
  if (!fact.splat) fact.splat = before.splat;
  fact.formula = Simpler(fact.formula, before.formula, scope);
  if (fact.elements.empty()) fact.denominator = before.denominator;
  if (fact.denominator == before.denominator) MergeLists(fact.elements, before.elements, scope);
}

Bytes Fill(const Tensor& scalar, int64_t count) {
  const size_t width = ElementWidth(scalar.dtype());
  Buffer buffer(count * width);
  if (count > 0) std::memcpy(buffer.data(), scalar.Read().data(), width);
  for (size_t done = width; done < buffer.size(); done *= 2) {
    std::memcpy(buffer.data() + done, buffer.data(), std::min(done, buffer.size() - done));
  }
  return std::move(buffer).Freeze();
}

Tensor FilledTensor(const Tensor& scalar, const Ints& shape, int64_t count) {
  if (count <= kLargestEagerFill || scalar.dtype() == DType::kString) {
    return Tensor::Owned(scalar.dtype(), shape, Fill(scalar, count));
  }
  return Tensor::Deferred(scalar.dtype(), shape, [scalar, count] { return Fill(scalar, count); },
                          {.work = count, .source_bytes = ElementWidth(scalar.dtype())});
}

Exprs ElementsOfFormula(Expr formula, const Ints& shape, int64_t count) {
  Exprs elements;
  for (int64_t position = 0; position < count; ++position) {
    elements.push_back(Substitute(formula, [&](const ExprNode& leaf) {
      if (leaf.kind != ExprKind::kIndex) return leaf.has_index ? Expr::Unknown() : Expr::Of(&leaf);
      if (leaf.constant >= std::ssize(shape)) return Expr::Unknown();
      int64_t rest = position;
      for (int64_t axis = 0; axis < leaf.constant; ++axis) rest /= shape[shape.size() - 1 - axis];
      return Expr(rest % shape[shape.size() - 1 - leaf.constant]);
    }));
  }
  return elements;
}

Tensor ConstantOfElements(const Fact& fact, const Ints& shape) {
  const std::optional<Ints> numbers = ToInts(fact.elements);
  if (!numbers) return {};
  if (IsIntegerOrBool(fact.dtype)) return Tensor::FromInts(fact.dtype, shape, *numbers);
  if (!IsFloat(fact.dtype) || !std::has_single_bit(static_cast<uint64_t>(fact.denominator))) return {};
  std::vector<double> reals;
  for (const int64_t number : *numbers) {
    reals.push_back(static_cast<double>(number) / static_cast<double>(fact.denominator));
  }
  Buffer buffer(reals.size() * ElementWidth(fact.dtype));
  ConvertElements(DType::kDouble, reals.data(), fact.dtype, buffer.data(), std::ssize(reals));
  return Tensor::Owned(fact.dtype, shape, std::move(buffer).Freeze());
}

void CompleteElements(Fact& fact, int64_t count, ExprPool& pool) {
  const bool integral = IsIntegerOrBool(fact.dtype);
  if (std::ssize(fact.elements) != count) fact.elements.clear();
  if (fact.formula.known() &&
      (fact.elements.empty() || std::ranges::count(fact.elements, Expr::Unknown()) > 0)) {
    Exprs computed = ElementsOfFormula(fact.formula, *fact.StaticShape(), count);
    MergeLists(computed, fact.elements, pool.scope());
    fact.elements = std::move(computed);
  }
  const bool all_unknown = std::ranges::none_of(fact.elements, &Expr::known);
  const bool may_be_shape = (fact.dtype == DType::kInt64 || fact.dtype == DType::kInt32 ||
                             (fact.dtype == DType::kBool && count == 1)) &&
                            fact.rank() <= 1 && count <= kMostDataSymbols && !fact.overgrown;
  if (all_unknown) fact.elements.assign(may_be_shape ? count : 0, Expr::Unknown());
  // A symbol's range cannot hold every uint64.
  if ((!integral || fact.dtype == DType::kUint64) && std::ranges::count(fact.elements, Expr::Unknown()) > 0) {
    fact.elements.clear();
  }
  for (Expr& element : fact.elements) {
    if (!element.known()) element = pool.NewData(IntegerRange(fact.dtype));
  }
  if (!fact.elements.empty() && std::ranges::all_of(fact.elements, &Expr::is_constant)) {
    fact.constant = ConstantOfElements(fact, *fact.StaticShape());
    fact.elements.clear();
  }
}

}  // namespace

void Evaluator::Complete(Fact& fact, const Fact* before) {
  ExprPool& pool = model_.exprs;
  fact.ResolveAll();
  if (before != nullptr) MergeFacts(fact, *before, pool.scope());
  if (fact.items != nullptr) {
    const bool matches =
        before != nullptr && before->items != nullptr && before->items->size() == fact.items->size();
    const auto is_settled = [](const Fact& item) { return static_cast<bool>(item.constant); };
    if (std::ranges::all_of(*fact.items, is_settled)) return;
    std::vector<Fact> items = *fact.items;
    for (size_t i = 0; i < items.size(); ++i) Complete(items[i], matches ? &(*before->items)[i] : nullptr);
    fact.items = std::make_shared<const std::vector<Fact>>(std::move(items));
  }
  if (!fact.has_shape()) return;
  for (Expr& dim : fact.dims) {
    if (!dim.known()) dim = pool.NewDim();
  }
  if (fact.dtype == DType::kUndefined) return;

  if (!IsIntegerOrBool(fact.dtype)) fact.formula = Expr::Unknown();
  if (fact.formula.is_constant() && !fact.splat) {
    fact.splat = Tensor::FromInts(fact.dtype, {}, std::array{fact.formula.value()});
  }
  const int64_t count = fact.StaticCount();
  if (!fact.constant && (count == 0 || (count > 0 && fact.splat))) {
    const Ints shape = *fact.StaticShape();
    if (count == 0 && ElementCount(shape).ok()) {
      fact.constant = Tensor::Copy(fact.dtype, shape, nullptr);
    } else if (count > 0 && SaturatingMul(count, ElementWidth(fact.dtype)) <= SizeLimit(0)) {
      fact.constant = FilledTensor(fact.splat, shape, count);
    }
  }
  if (!fact.constant && count > 0 && count <= kMaxElements) {
    CompleteElements(fact, count, pool);
  } else {
    fact.elements.clear();
  }
  if (fact.elements.empty()) fact.denominator = 1;
  if (fact.splat || !fact.elements.empty()) fact.formula = Expr::Unknown();
}

}  // namespace onnxfold
