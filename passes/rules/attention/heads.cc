#include "passes/rules/attention/heads.h"

#include <algorithm>
#include <numeric>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/arrangement.h"

namespace onnxfold::attention {
namespace {

constexpr size_t kLongestLayoutChain = 10;
constexpr std::array<int64_t, 4> kSwapHeadsAndLength = {0, 2, 1, 3};

bool TakesPart(const Node& node) { return IsAnyOf(node, {"Gather", "Slice", "Split"}); }

// From [batch, heads, length, size].
bool Pack(Strided& view) {
  const Exprs dims = view.dims();
  if (!dims[1].is_constant() || !dims[3].is_constant() || !view.Transpose(kSwapHeadsAndLength)) return false;
  view.Reshape(std::array{dims[0], dims[2], dims[1] * dims[3]});
  return true;
}

// The operand as [batch, heads, length, size], in terms of the last value of its chain.
std::optional<Strided> HeadsIn(std::span<Value* const> chain, const HeadOperand& operand) {
  Strided view(chain.back()->fact.dims);
  for (size_t i = chain.size() - 1; i-- > 0;) {
    const Node& node = *chain[i]->producer;
    if (!ScalingOf(&node) && !view.Follow(node, *chain[i])) return std::nullopt;
  }
  if (!view.Transpose(operand.matrices.perm)) return std::nullopt;
  const Exprs own = operand.matrices.dims();
  const std::span<const Expr> matrix = std::span(own).last(2);
  Exprs dims = operand.lead;
  dims.insert(dims.end(), matrix.begin(), matrix.end());
  const std::optional<Expr> batch = Quotient(Product(operand.lead), operand.heads);
  if (!batch || !view.RepeatTo(dims)) return std::nullopt;
  view.Reshape(std::array{*batch, operand.heads, matrix[0], matrix[1]});

  return view;
}

const OperandPlan* Cheapest(const std::vector<OperandPlan>& plans, std::optional<Expr> heads = std::nullopt) {
  const OperandPlan* best = nullptr;
  for (const OperandPlan& plan : plans) {
    if ((!heads || plan.heads == *heads) && (best == nullptr || plan.cost < best->cost)) best = &plan;
  }
  return best;
}

struct Wish {
  bool packed;
  bool takes_scales;
  bool takes_repeats;
};

std::vector<OperandPlan> PlansFor(const Rewriter& rewriter, const HeadOperand& operand, Wish wish);

// RotaryEmbedding takes packed heads too, so the search goes on behind it.
std::optional<OperandPlan> PlanBehindRotary(const Rewriter& rewriter, const OperandPlan& outer,
                                            const Strided& view) {
  const Node* rotary = ProducerOf(outer.source, "RotaryEmbedding");
  const Exprs& dims = outer.source->fact.dims;
  if (rotary == nullptr || !view.keeps_order() || !ProvenEqual(dims, view.dims())) return std::nullopt;
  const std::vector<OperandPlan> plans =
      PlansFor(rewriter, {Matrices::Of(rotary->input(0)), {dims[0], dims[1]}, dims[1]}, {true, false, false});
  const OperandPlan* inner = Cheapest(plans);
  if (inner == nullptr || inner->rotary != nullptr) return std::nullopt;
  OperandPlan plan = *inner;
  plan.rotary = rotary;
  plan.scale = outer.scale;
  plan.cost += outer.cost;
  plan.freed.insert(plan.freed.end(), outer.freed.begin(), outer.freed.end());
  plan.freed.push_back(outer.source);
  return plan;
}

std::vector<OperandPlan> PlansFor(const Rewriter& rewriter, const HeadOperand& operand, Wish wish) {
  const std::vector<Value*> chain = ChainBehind(operand.matrices.value, wish.takes_scales);
  std::vector<OperandPlan> plans;
  OperandPlan here;
  int share = kNodeCost;  // What the next node's going is worth to this operand.
  for (size_t depth = 0; depth < chain.size(); ++depth) {
    Value* value = here.source = chain[depth];
    const bool is_shared_out =
        depth > 0 && TakesPart(*chain[depth - 1]->producer) && !value->pinned && value->uses.size() <= 3 &&
        std::ranges::all_of(value->uses, [](const Use& use) { return TakesPart(*use.node); });
    if (SoleDataUserOf(value) == nullptr) share = is_shared_out ? std::min(share, 1) : 0;
    std::optional<Strided> view = HeadsIn(std::span(chain).first(depth + 1), operand);
    if (view && (!wish.takes_repeats || view->DropRepeats(1))) {
      here.heads = view->dims()[1];
      if (wish.packed && share == kNodeCost && rewriter.MayEmit("RotaryEmbedding")) {
        if (std::optional<OperandPlan> plan = PlanBehindRotary(rewriter, here, *view))
          plans.push_back(*std::move(plan));
      }
      std::optional<Rearrangement> rearrangement =
          !wish.packed || Pack(*view) ? PlanRearrangement(rewriter, value->fact.dims, *view) : std::nullopt;
      if (rearrangement) {
        plans.push_back(here);
        plans.back().cost += rearrangement->cost;
        plans.back().rearrangement = *std::move(rearrangement);
      }
    }
    if (depth + 1 == chain.size()) break;
    if (value->producer->Is("Split")) share = std::min(share, 1);
    if (const std::optional<Scaling> scaling = ScalingOf(value->producer)) here.scale *= scaling->factor;
    if (share > 0) here.freed.push_back(value);
    here.cost -= share;
  }
  return plans;
}

std::optional<OperandPlan> PlanResult(const Rewriter& rewriter, const Matrices& result, const Exprs& dims,
                                      bool packed) {
  Exprs made = dims;
  Strided view(dims);
  if (packed) {
    made = {dims[0], dims[2], dims[1] * dims[3]};
    view.Reshape(std::array{dims[0], dims[2], dims[1], dims[3]});
    if (!view.Transpose(kSwapHeadsAndLength)) return std::nullopt;
  }
  view.Reshape(result.dims());
  if (!view.Transpose(Inverse(result.perm))) return std::nullopt;
  std::optional<OperandPlan> best;
  OperandPlan here;
  for (here.source = result.value; here.freed.size() <= kLongestLayoutChain; here.cost -= kNodeCost) {
    const std::optional<Rearrangement> rearrangement = PlanRearrangement(rewriter, made, view);
    if (rearrangement && (!best || here.cost + rearrangement->cost <= best->cost)) {
      best = here;
      best->rearrangement = *rearrangement;
      best->cost += rearrangement->cost;
    }
    const Node* user = SoleDataUserOf(here.source);
    if (user == nullptr || !(IsView(user) || user->Is("Transpose")) || !view.Follow(*user, *user->output()))
      break;
    here.freed.push_back(std::exchange(here.source, user->output()));
  }
  return best;
}

Value* EmitOperand(const DimSpeller& speller, const OperandPlan& plan) {
  Value* value = EmitRearrangement(speller, plan.source, plan.rearrangement);
  if (value == nullptr || plan.rotary == nullptr) return value;
  std::vector<Value*> inputs(plan.rotary->inputs().begin(), plan.rotary->inputs().end());
  inputs[0] = value;
  return speller.rewriter().EmitLike(*plan.rotary, inputs, {IntAttribute("num_heads", plan.heads.value())});
}

}  // namespace

std::vector<Value*> ChainBehind(Value* value, bool through_scales) {
  std::vector<Value*> chain = {value};
  while (chain.size() <= kLongestLayoutChain) {
    const Node* node = chain.back()->producer;
    if (node == nullptr || !node->checked || node->pinned) break;
    const std::optional<Scaling> scaling = through_scales ? ScalingOf(node) : std::nullopt;
    const bool moves = IsView(node) || TakesPart(*node) || IsAnyOf(*node, {"Transpose", "Expand", "Tile"});
    Value* earlier = scaling ? scaling->operand : moves ? node->input(0) : nullptr;
    if (earlier == nullptr || !earlier->fact.has_shape()) break;
    chain.push_back(earlier);
  }
  return chain;
}

std::optional<HeadPlan> PlanHeads(const Rewriter& rewriter, const std::array<HeadOperand, 3>& operands,
                                  const Matrices& result, bool packed) {
  const auto& [query, key, value] = operands;
  const std::optional<Expr> batch = Quotient(Product(query.lead), query.heads);
  if (!batch) return std::nullopt;
  const Exprs dims = {*batch, query.heads, query.matrices.Transposed().dims().back(),
                      value.matrices.dims().back()};
  const std::optional<OperandPlan> outcome = PlanResult(rewriter, result, dims, packed);
  const std::vector<OperandPlan> queries = PlansFor(rewriter, query, {packed, true, false});
  if (!outcome || queries.empty()) return std::nullopt;

  const std::vector<OperandPlan> values = PlansFor(rewriter, value, {packed, false, true});
  std::optional<HeadPlan> best;
  for (const OperandPlan& keys : PlansFor(rewriter, key, {packed, true, true})) {
    const OperandPlan* fitting = Cheapest(values, keys.heads);
    if (fitting == nullptr) continue;
    HeadPlan plan = {packed, {*Cheapest(queries), keys, *fitting}, *outcome};
    if (!best || plan.cost() < best->cost()) best = std::move(plan);
  }
  return best;
}

Expr GuessHeads(const Block& block) {
  const Exprs& dims = block.product->output()->fact.dims;
  const size_t lead = dims.size() - 2;
  if (lead == 0) return 1;
  // Groups of heads may have an axis of their own, along which the keys are broadcast.
  const bool has_groups = lead > 2 && WithRank(block.keys.lead(), 1).back() == 1;
  if (lead > 1) return has_groups ? dims[lead - 2] * dims[lead - 1] : dims[lead - 1];
  const Expr size = block.queries.dims().back();
  for (const Value* value : ChainBehind(block.queries.value, true)) {
    const Exprs& earlier = value->fact.dims;
    std::optional<Expr> heads = earlier.empty() ? std::nullopt : Quotient(earlier.back(), size);
    if (earlier.size() == 4 && heads == Expr(1))
      heads = ProvenEqual(earlier[2], dims[1]) ? earlier[1] : earlier[2];
    if (heads && heads->is_constant() && heads->value() > 1 && Quotient(dims[0], *heads)) return *heads;
  }
  return 1;
}

bool ProposeAttention(const DimSpeller& speller, const HeadPlan& plan, const Node& origin,
                      ListOf<Value*> rest, std::vector<Attribute> attributes, ListOf<Value*> presents) {
  Rewriter& rewriter = speller.rewriter();
  std::vector<Value*> inputs;
  for (const OperandPlan& operand : plan.operands) {
    if (inputs.emplace_back(EmitOperand(speller, operand)) == nullptr) return false;
  }
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  while (inputs.back() == nullptr) inputs.pop_back();
  if (plan.is_packed) {
    attributes.push_back(IntAttribute("q_num_heads", plan.operands[0].heads.value()));
    attributes.push_back(IntAttribute("kv_num_heads", plan.operands[1].heads.value()));
  }
  const Node* fused =
      rewriter.EmitNode("Attention", inputs, attributes, 1 + static_cast<int>(presents.size()));
  Value* result = EmitRearrangement(speller, NamedAfter(origin, fused->output()), plan.result.rearrangement);
  if (!rewriter.Replace(plan.result.source, result)) return false;
  for (size_t i = 0; i < presents.size(); ++i) rewriter.Replace(presents[i], fused->output(i + 1));
  for (const OperandPlan& part : {plan.operands[0], plan.operands[1], plan.operands[2], plan.result}) {
    for (const Value* value : part.freed) speller.ReleaseShapesOf(*value);
  }
  return true;
}

}  // namespace onnxfold::attention
