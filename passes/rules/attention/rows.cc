// Transposes between batch-first and sequence-first, around projections that treat every row alike.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/dims.h"
#include "passes/rules/attention/rules.h"
#include "passes/rules/operands.h"

namespace onnxfold::attention {
namespace {

constexpr int kMostRowNodes = 256;

// Whether the node does the same to each row of `value`, whose first `lead` axes count the rows.
bool TreatsRowsAlike(const Node& node, const Value& value, int lead) {
  const auto is_shaped = [&](const Value* output) {
    return output != nullptr && !output->pinned && output->fact.has_shape() && output->fact.rank() > lead &&
           ProvenEqual(std::span(output->fact.dims).first(lead), std::span(value.fact.dims).first(lead));
  };
  if (!std::ranges::all_of(node.outputs(), is_shaped) || std::ranges::count(node.inputs(), &value) != 1)
    return false;
  if (IsAnyOf(node, {"Add", "Mul"})) {
    const Value* other = node.input(node.input(0) == &value ? 1 : 0);
    return other->is_constant() && other->fact.rank() <= value.fact.rank() - lead;
  }
  if (node.input(0) != &value) return false;
  if (node.Is("MatMul"))
    return HasRank(node.input(1), 2) && node.input(1)->is_constant() && value.fact.rank() == lead + 1;
  if (node.Is("Split")) return AxisIn(IntOf(node, "axis", 0), value.fact.rank()) >= lead;
  return IsView(&node);
}

class TransposeSinker {
 public:
  TransposeSinker(Rewriter& rewriter, Ints lead_perm)
      : rewriter_(rewriter), lead_perm_(std::move(lead_perm)) {}

  // Whether all that reads the value ends in Transposes.
  bool CanSink(const Value& value) {
    if (value.pinned || (budget_ -= static_cast<int>(value.uses.size())) < 0) return false;
    return std::ranges::all_of(DataUsersOf(value), [&](const Node* user) {
      if (!user->checked || user->pinned || user->graph() != value.graph) return false;
      if (user->Is("Transpose")) return PermutationOf(*user).has_value();
      return TreatsRowsAlike(*user, value, static_cast<int>(lead_perm_.size())) &&
             std::ranges::all_of(user->outputs(), [&](const Value* output) { return CanSink(*output); });
    });
  }

  // `old` is `plain` with its leading axes transposed.
  bool Sink(const Value& old, Value* plain) {
    for (const Use& use : std::vector(old.uses.begin(), old.uses.end())) {
      Node& user = *use.node;
      rewriter_.SetPosition(&user);
      if (user.Is("Shape")) {
        if (!ReplaceShape(user, plain)) return false;
      } else if (user.Is("Transpose")) {
        Ints perm = *PermutationOf(user);
        for (int64_t& axis : perm) axis = AxisInPlain(axis);
        rewriter_.Replace(user, std::ranges::is_sorted(perm)
                                    ? plain
                                    : rewriter_.EmitLike(user, {plain}, {IntsAttribute("perm", perm)}));
      } else if (IsView(&user)) {
        Exprs dims = user.output()->fact.dims;
        std::copy_n(plain->fact.dims.begin(), lead_perm_.size(), dims.begin());
        Value* view = rewriter_.EmitView(plain, dims);
        if (view == nullptr || !Sink(*user.output(), NamedAfter(user, view))) return false;
      } else {
        std::vector<Value*> inputs(user.inputs().begin(), user.inputs().end());
        inputs[use.index] = plain;
        const Node* copy =
            rewriter_.EmitNode(user.op, inputs, user.attributes, static_cast<int>(user.outputs().size()));
        NamedAfter(user, copy->output());
        for (size_t i = 0; i < user.outputs().size(); ++i) {
          if (!Sink(*user.output(i), copy->output(i))) return false;
        }
      }
    }
    return true;
  }

 private:
  int64_t AxisInPlain(int64_t axis) const { return axis < std::ssize(lead_perm_) ? lead_perm_[axis] : axis; }

  bool ReplaceShape(Node& shape, Value* plain) {
    const std::optional<Exprs> dims = shape.output()->fact.IntElements();
    if (!dims) return false;
    Ints axes;
    for (const Expr dim : *dims) {
      const auto* const found =
          std::ranges::find_if(plain->fact.dims, [&](Expr own) { return ProvenEqual(own, dim); });
      if (found == plain->fact.dims.end()) return false;
      axes.push_back(found - plain->fact.dims.begin());
    }
    Value* all = rewriter_.Emit("Shape", {plain});
    return rewriter_.Replace(shape, rewriter_.Emit("Gather", {all, rewriter_.IntVector(axes)}));
  }

  Rewriter& rewriter_;
  Ints lead_perm_;
  int budget_ = kMostRowNodes;
};

// Sound: a projection treats each row alike, so the rows may be put in their other order after it.
bool SinkRowTranspose(Rewriter& rewriter, Node& node) {
  std::optional<Ints> perm = PermutationOf(node);
  if (!perm || perm->size() < 3 || perm->back() != std::ssize(*perm) - 1) return false;
  perm->pop_back();
  TransposeSinker sinker(rewriter, *std::move(perm));
  return sinker.CanSink(*node.output()) && sinker.Sink(*node.output(), node.input(0));
}

}  // namespace

void AddRowRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "sink-row-transpose",
       .summary = "Moves a Transpose of leading axes past projections, into the Transposes after them",
       .roots = {"Transpose"},
       .apply = SinkRowTranspose,
       .numerics = Numerics::kRounds,
       .late = true});
}

}  // namespace onnxfold::attention
