#include "passes/rules/attention/dims.h"

#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/strided.h"

namespace onnxfold::attention {
namespace {

constexpr size_t kMostInputsRead = 8;

bool ReadsOnlyShape(const Use& use, const Value& value) {
  return use.node->Is("Shape") && !use.node->pinned && use.node->graph() == value.graph;
}

}  // namespace

DimSpeller::DimSpeller(Rewriter& rewriter, Node& position, ListOf<Value*> sources)
    : rewriter_(rewriter), position_(position) {
  rewriter.SetPosition(&position);
  const std::span<Value* const> inputs = position.graph()->inputs;
  sources_.assign(inputs.begin(),
                  inputs.begin() + static_cast<ptrdiff_t>(std::min(inputs.size(), kMostInputsRead)));
  sources_.insert(sources_.end(), sources.begin(), sources.end());
  std::erase_if(sources_, [](const Value* source) { return source == nullptr || !source->fact.has_shape(); });
}

// A dim of a source, a whole multiple or part of one, or its sum with a number or another.
Value* DimSpeller::Dim(Expr dim, const Node& position) const {
  if (dim.is_constant()) return rewriter_.IntVector({dim.value()});
  struct Offer {
    Value* source;
    int axis;
    Expr size;
  };
  std::vector<Offer> offers;
  for (Value* source : sources_) {
    for (int axis = 0; IsVisibleAt(*source, position) && axis < source->fact.rank(); ++axis) {
      const Expr size = Resolve(source->fact.dims[axis]);
      if (!size.is_constant() && std::ranges::count(offers, size, &Offer::size) == 0)
        offers.push_back({source, axis, size});
    }
  }
  const auto read = [&](const Offer& offer) {
    return rewriter_.Emit("Shape", {offer.source},
                          {IntAttribute("start", offer.axis), IntAttribute("end", offer.axis + 1)});
  };
  for (const Offer& offer : offers) {
    if (ProvenEqual(offer.size, dim)) return read(offer);
  }
  for (const Offer& offer : offers) {
    if (const std::optional<Expr> times = Quotient(dim, offer.size); times && times->is_constant())
      return rewriter_.Emit("Mul", {read(offer), rewriter_.IntVector({times->value()})});
    if (const std::optional<Expr> parts = Quotient(offer.size, dim); parts && parts->is_constant())
      return rewriter_.Emit("Div", {read(offer), rewriter_.IntVector({parts->value()})});
    if (const Expr more = Resolve(dim) - offer.size; more.is_constant())
      return rewriter_.Emit("Add", {read(offer), rewriter_.IntVector({more.value()})});
    for (const Offer& other : offers) {
      if (ProvenEqual(offer.size + other.size, dim)) return rewriter_.Emit("Add", {read(offer), read(other)});
    }
  }
  return nullptr;
}

Value* DimSpeller::Vector(std::span<const Expr> dims, const Node& position) const {
  if (const std::optional<Ints> numbers = ToInts(dims)) return rewriter_.IntVector(*numbers);
  std::vector<Value*> entries;
  for (const Expr dim : dims) {
    if (entries.emplace_back(Dim(dim, position)) == nullptr) return nullptr;
  }
  return entries.size() == 1 ? entries[0] : rewriter_.Emit("Concat", entries, {IntAttribute("axis", 0)});
}

Value* DimSpeller::View(Value* value, std::span<const Expr> dims) const {
  if (value == nullptr) return nullptr;
  if (Value* view = rewriter_.EmitView(value, dims)) return view;
  Value* target = Vector(dims, position_);
  if (target == nullptr) return nullptr;
  if (IsNeverEmpty(value)) return rewriter_.Emit("Reshape", {value, target});
  return rewriter_.Emit("Reshape", {value, target}, {IntAttribute("allowzero", 1)});
}

Value* DimSpeller::Expand(Value* value, std::span<const Expr> dims) const {
  if (value == nullptr) return nullptr;
  const Exprs own = WithRank(value->fact.dims, static_cast<int>(dims.size()));
  Exprs target(dims.begin(), dims.end());
  for (size_t i = 0; i < target.size(); ++i) {
    if (ProvenEqual(own[own.size() - target.size() + i], target[i])) target[i] = 1;
  }
  if (std::ranges::count(target, Expr(1)) == std::ssize(target)) return rewriter_.EmitView(value, own);
  Value* shape = Vector(target, position_);
  return shape != nullptr ? rewriter_.Emit("Expand", {value, shape}) : nullptr;
}

bool DimSpeller::ReleaseShapesOf(const Value& value, Value* stand_in) const {
  bool is_released = true;
  for (const Use& use : std::vector(value.uses.begin(), value.uses.end())) {
    if (use.node->draft || !ReadsOnlyShape(use, value)) continue;
    if (stand_in != nullptr && position_.IsBefore(*use.node)) continue;
    const std::optional<Exprs> dims = use.node->output()->fact.IntElements();
    rewriter_.SetPosition(use.node);
    is_released &= dims && rewriter_.Replace(*use.node, Vector(*dims, *use.node));
    if (stand_in != nullptr) rewriter_.SetInput(*use.node, 0, stand_in);
  }
  rewriter_.SetPosition(&position_);
  return is_released;
}

std::vector<Node*> DataUsersOf(const Value& value) {
  std::vector<Node*> users;
  for (const Use& use : value.uses) {
    if (!use.node->draft && !ReadsOnlyShape(use, value)) users.push_back(use.node);
  }
  return users;
}

Node* SoleDataUserOf(const Value* value) {
  if (value->pinned || value->uses.size() > kFewUses) return nullptr;
  const std::vector<Node*> users = DataUsersOf(*value);
  const bool is_open =
      users.size() == 1 && users[0]->graph() == value->graph && users[0]->checked && !users[0]->pinned;
  return is_open ? users[0] : nullptr;
}

}  // namespace onnxfold::attention
