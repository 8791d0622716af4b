#include "passes/batch/rows.h"

#include <algorithm>
#include <numeric>

#include "ir/text.h"
#include "passes/interface/dim_symbols.h"

namespace onnxfold::batch {
namespace {

// Of a Transpose that takes axis `from` out, and puts it at `to`.
Ints MovingAxis(size_t rank, size_t from, size_t to) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, static_cast<int64_t>(from));
  return order;
}

// An axis of 1 has no need to stay beside the batch.
Exprs WithoutUnitAxis(std::span<const Expr> dims, size_t axis) {
  Exprs rest(dims.begin(), dims.end());
  if (rest[axis] == 1) rest.erase(rest.begin() + axis);
  return rest;
}

}  // namespace

Exprs Rows::DimsIn(Form form, std::span<const Expr> dims) const {
  Exprs all(dims.begin(), dims.end());
  if (form == Form::kStacked || all.empty()) all.insert(all.begin(), 1);
  all[0] = all[0] * batch_;
  return all;
}

void Rows::SetVarying(Value* value, Value* counterpart) {
  Fact& fact = counterpart->fact;
  const Exprs joined = DimsIn(Form::kJoined, DimsOf(value));
  // A size that the kernel cannot express has got a second symbol.
  if (!fact.has_shape() || !ProvenEqual(Product(fact.dims), Product(joined))) {
    const Exprs expected = fact.dims.size() > joined.size() ? DimsIn(Form::kStacked, DimsOf(value)) : joined;
    const auto may_be_equal = [](Expr a, Expr b) { return a == b || !a.is_constant() || !b.is_constant(); };
    if (!fact.has_shape() || !std::ranges::equal(fact.dims, expected, may_be_equal)) {
      if (fault_.empty()) fault_ = Cat("it would give ", fact, " for rows of ", value->fact);
    } else {
      fact = Fact::OfShape(fact.dtype, expected);
    }
  }
  varying_[value] = counterpart;
  builder_.Offer(counterpart);
}

void Rows::SetShared(Value* value, Value* counterpart) {
  if (counterpart != value) {
    shared_[value] = counterpart;
    if (counterpart->producer != nullptr) r_.evaluator().Complete(counterpart->fact, &value->fact);
  }
  if (!counterpart->is_constant()) builder_.Offer(counterpart);
}

void Rows::SetResults(const Node& node, const Node& counterpart) {
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i) != nullptr) SetVarying(node.output(i), counterpart.output(i));
  }
}

Value* Rows::Counterpart(Value* value) const {
  return Varies(value) ? varying_.at(value) : shared_.contains(value) ? shared_.at(value) : value;
}

Value* Rows::In(Form form, Value* value, std::span<const Expr> dims) {
  if (Varies(value)) return View(Counterpart(value), DimsIn(form, dims));
  const Form spread = !dims.empty() && dims[0] == 1 ? form : Form::kStacked;
  const Exprs all = DimsIn(spread, dims);
  Exprs one_row = all;
  one_row[0] = 1;
  return View(Repeated(View(Counterpart(value), one_row), all), DimsIn(form, dims));
}

Value* Rows::JoinedAt(size_t axis, Value* value) {
  Exprs dims = DimsOf(value);
  const bool keeps_order = Product(std::span(dims).first(axis)) == 1;
  Value* rows = In(keeps_order ? Form::kJoined : Form::kStacked, value, WithoutUnitAxis(dims, axis));
  if (!keeps_order)
    rows = r_.Emit("Transpose", {rows}, {IntsAttribute("perm", MovingAxis(DimsOf(rows).size(), 0, axis))});
  dims[axis] = dims[axis] * batch_;
  return View(rows, dims);
}

Value* Rows::FromJoinedAt(size_t axis, Value* joined, std::span<const Expr> dims) {
  if (Product(dims.first(axis)) == 1) return joined;
  Exprs apart = WithoutUnitAxis(dims, axis);
  apart.insert(apart.begin() + axis, batch_);
  return r_.Emit("Transpose", {View(joined, apart)},
                 {IntsAttribute("perm", MovingAxis(apart.size(), axis, 0))});
}

std::vector<Value*> Rows::Operands(const Node& node) const {
  std::vector<Value*> operands;
  for (Value* input : node.inputs()) operands.push_back(Counterpart(input));
  return operands;
}

Node& Rows::Like(const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed) {
  std::vector<Attribute> attributes(changed.begin(), changed.end());
  for (const Attribute& attribute : node.attributes) {
    if (FindAttribute(changed, attribute.name) == nullptr) attributes.push_back(attribute);
  }
  Node& like = *r_.EmitNode(node.op, inputs, attributes, static_cast<int>(node.outputs().size()));
  NamedAfter(node, like.output());
  return like;
}

Value* Rows::View(Value* counterpart, std::span<const Expr> dims) {
  if (Value* view = r_.EmitView(counterpart, dims)) return view;
  constexpr int64_t kAllowZeroSince = 14;
  const bool allow_zero = r_.opset() >= kAllowZeroSince;
  const Exprs& from = DimsOf(counterpart);
  for (size_t axis = 0; !allow_zero && axis < dims.size() && fault_.empty(); ++axis) {
    if (ProvenLe(1, dims[axis]) || (axis < from.size() && ProvenEqual(from[axis], dims[axis]))) continue;
    fault_ = Cat("before opset 14, a Reshape cannot give a dim of 0, which ", dims[axis], " may be");
    for (const Expr symbol : InputDimsIn(dims.subspan(axis, 1))) {
      if (!ProvenLe(1, symbol)) fault_ += Cat("; try ", DimFlag(symbol, "1.."));
    }
  }
  std::vector<Attribute> attributes;
  if (allow_zero) attributes.push_back(IntAttribute("allowzero", 1));
  Value* view = r_.Emit("Reshape", {counterpart, Numbers(dims)}, attributes);
  view->fact = Fact::OfShape(counterpart->fact.dtype, {dims.begin(), dims.end()});
  return view;
}

Value* Rows::Repeated(Value* counterpart, std::span<const Expr> dims) {
  Exprs target(dims.begin(), dims.end());
  for (size_t axis = 0; axis < std::min(target.size(), DimsOf(counterpart).size()); ++axis) {
    if (ProvenEqual(target[axis], DimsOf(counterpart)[axis])) target[axis] = 1;
  }
  if (std::ranges::count(target, Expr(1)) == std::ssize(target)) return counterpart;
  Value* repeated = r_.Emit("Expand", {counterpart, Numbers(target)});
  if (!repeated->fact.constant)
    repeated->fact = Fact::OfShape(counterpart->fact.dtype, {dims.begin(), dims.end()});
  return repeated;
}

Value* Rows::Numbers(std::span<const Expr> elements, int rank) {
  std::vector<Slot> slots;
  for (const Expr element : elements) slots.push_back({Resolve(element)});
  Piece* piece = rank == 0 ? builder_.Element(slots[0], 0) : builder_.Vector(slots);
  if (piece == nullptr) {
    if (fault_.empty()) fault_ = Cat("no nodes can compute ", elements);
    piece = plan_.Constant(Ints(elements.size(), 1), rank);
  }
  builder_.Adopt(piece);
  return Plan::Emit(r_, *piece);
}

}  // namespace onnxfold::batch
