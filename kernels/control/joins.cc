#include "kernels/control/joins.h"

#include <algorithm>

#include "kernels/evaluation/interpreter.h"

namespace onnxfold::control {
namespace {

// A graph that computes a choice computes both sides, so neither may divide by what could be 0.
bool IsDefinedEverywhere(Expr e) {
  const ExprNode* node = e.node();
  if (node == nullptr || node->is_leaf()) return e.known();
  const bool divides = node->kind == ExprKind::kFloorDiv || node->kind == ExprKind::kMod;
  return (!divides || node->operand(1).is_constant()) &&
         std::ranges::all_of(node->terms, IsDefinedEverywhere, &Term::factor);
}

Exprs JoinLists(const Exprs& a, const Exprs& b, Expr condition) {
  Exprs joined;
  for (size_t i = 0; i < a.size(); ++i) {
    const Expr left = Resolve(a[i]);
    const Expr right = Resolve(b[i]);
    const bool can_choose = !HasData(condition) && IsDefinedEverywhere(left) && IsDefinedEverywhere(right);
    joined.push_back(left == right ? left : can_choose ? Select(condition, left, right) : Expr::Unknown());
  }
  return joined;
}

bool HoldsNothing(const Fact& fact) { return fact.items != nullptr && fact.items->empty(); }

void JoinContents(const Fact& a, const Fact& b, Expr condition, Fact& joined) {
  if (a.splat && b.splat && a.splat.Equals(b.splat)) joined.splat = a.splat;
  if (a.constant && b.constant && a.constant.Equals(b.constant)) {
    joined.constant = a.constant;
  } else if (joined.StaticCount() > 0) {
    const std::optional<Exprs> left = a.IntElements();
    const std::optional<Exprs> right = b.IntElements();
    if (left && right && left->size() == right->size()) joined.elements = JoinLists(*left, *right, condition);
    if (std::ranges::none_of(joined.elements, &Expr::known)) joined.elements.clear();
  }
}

std::vector<Fact> WithoutInnerSymbols(const OpContext& c, std::vector<Fact> facts) {
  for (Fact& fact : facts) ForgetInnerSymbols(fact, c.exprs().scope());
  return facts;
}

}  // namespace

Fact Join(const Fact& a, const Fact& b, Expr condition) {
  if (a.kind != b.kind) return {};
  Fact joined = {.kind = a.kind};
  if (HoldsNothing(a) != HoldsNothing(b)) {
    joined = HoldsNothing(a) ? b : a;
    joined.items = nullptr;
    return joined;
  }
  if (a.dtype == b.dtype) joined.dtype = a.dtype;
  if (a.ranked && b.ranked && a.rank() == b.rank()) {
    joined.ranked = true;
    joined.dims = JoinLists(a.dims, b.dims, condition);
  }
  if (joined.is_tensor() && a.dtype == b.dtype) JoinContents(a, b, condition, joined);
  if (a.items != nullptr && b.items != nullptr && a.items->size() == b.items->size()) {
    std::vector<Fact> items;
    for (size_t i = 0; i < a.items->size(); ++i)
      items.push_back(Join((*a.items)[i], (*b.items)[i], condition));
    joined.items = std::make_shared<const std::vector<Fact>>(std::move(items));
  }
  return joined;
}

Fact SequenceOfAny(const Fact& member) {
  return {.kind = ValueKind::kSequence,
          .ranked = member.has_shape(),
          .dtype = member.dtype,
          .dims = member.has_shape() ? member.dims : Exprs()};
}

Fact SequenceOf(std::vector<Fact> items, DType type) {
  Fact sequence = SequenceOfAny(items.empty() ? Fact() : items[0]);
  for (const Fact& item : items) {
    if (sequence.ranked && item.dims != sequence.dims) sequence = Join(sequence, SequenceOfAny(item));
    if (!item.has_shape()) sequence = SequenceOfAny({});
    if (type == DType::kUndefined) type = item.dtype;
  }
  sequence.dtype = type;
  if (std::ssize(items) <= kMaxItems)
    sequence.items = std::make_shared<const std::vector<Fact>>(std::move(items));
  return sequence;
}

Fact MemberOf(const Fact& sequence) {
  if (sequence.kind != ValueKind::kSequence) return {};
  return {
      .kind = ValueKind::kTensor, .ranked = sequence.ranked, .dtype = sequence.dtype, .dims = sequence.dims};
}

bool IsFullyKnown(const Fact& fact) {
  return fact.constant || (fact.items != nullptr && std::ranges::all_of(*fact.items, IsFullyKnown));
}

absl::StatusOr<std::vector<Fact>> EnterBody(OpContext& c, Graph& body, std::span<const Fact> inputs) {
  if (c.call().scope == nullptr) return Declined("it is in no graph");
  ASSIGN_OR_RETURN(std::vector<Fact> outputs, c.call().scope->Enter(body, inputs));
  return WithoutInnerSymbols(c, std::move(outputs));
}

absl::StatusOr<std::vector<Fact>> TryBody(OpContext& c, const Graph& body, std::span<const Fact> inputs) {
  ASSIGN_OR_RETURN(Interpretation run, Interpret(c.evaluator(), body, inputs, c.call().scope));
  return WithoutInnerSymbols(c, std::move(run.outputs));
}

Tensor JoinConstants(OpContext& c, std::vector<Tensor> parts, int axis, bool new_axis) {
  for (Tensor& part : parts) {
    if (!part || axis >= std::ssize(part.dims()) + (new_axis ? 1 : 0)) return {};
    if (!new_axis) continue;
    Ints dims(part.dims().begin(), part.dims().end());
    dims.insert(dims.begin() + axis, 1);
    part = part.Reshaped(dims);
  }
  const Attribute attribute = {.name = "axis", .type = AttributeType::kInt, .i = axis};
  return parts.empty() ? Tensor() : c.evaluator().Compute("Concat", parts, {&attribute, 1});
}

}  // namespace onnxfold::control
