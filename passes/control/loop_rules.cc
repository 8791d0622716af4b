// The values that a Loop or a Scan carries, scans and stacks.
#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/control/bodies.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

// The values of the body that a wanted output or the condition depends on, in this round or a later one.
absl::flat_hash_set<const Value*> LiveValuesOf(const Rounds& rounds) {
  std::vector<const Value*> pending = {rounds.condition()};
  const auto read = [&](const Node& node) {
    pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
  };
  const auto run = [&](const Node& node) {
    read(node);
    node.ForEachSubgraph([&](Graph& subgraph) {
      subgraph.ForEachNode(read);
      subgraph.ForEachGraph([&](const Graph& nested) { read(*nested.sink()); });
    });
  };
  for (const Node* node = rounds.body.first(); !node->is_sink(); node = node->next()) {
    if (node->pinned || node->outputs().empty()) run(*node);
    for (const Value* output : node->outputs()) {
      if (output != nullptr && output->pinned) pending.push_back(output);
    }
  }
  absl::flat_hash_map<const Value*, const Value*> handed_on;
  for (size_t i = 0; i < rounds.node.outputs().size(); ++i) {
    if (IsWanted(rounds.node.output(i))) pending.push_back(rounds.result(i));
    if (i >= rounds.carried) continue;
    handed_on[rounds.current(i)] = rounds.result(i);
    if (rounds.current(i)->pinned) pending.push_back(rounds.current(i));
  }
  absl::flat_hash_set<const Value*> live;
  absl::flat_hash_set<const Node*> running;
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr || value->graph != &rounds.body || !live.insert(value).second) continue;
    if (const auto found = handed_on.find(value); found != handed_on.end()) pending.push_back(found->second);
    if (value->producer != nullptr && running.insert(value->producer).second) run(*value->producer);
  }
  return live;
}

bool DropDeadValues(Rewriter& r, Rounds& rounds) {
  if (std::ranges::all_of(rounds.node.outputs(), IsWanted)) return false;
  const absl::flat_hash_set<const Value*> live = LiveValuesOf(rounds);
  std::vector<size_t> dead;
  for (size_t i = rounds.node.outputs().size(); i-- > 0;) {
    if (!IsWanted(rounds.node.output(i)) && (i >= rounds.carried || !live.contains(rounds.current(i))))
      dead.push_back(i);
  }
  // Before opset 11 a Loop has to carry a value. One dead value may read another, so those all stay.
  const auto is_carried = [&](size_t i) { return i < rounds.carried; };
  if (!rounds.is_scan() && r.opset() < 11 &&
      static_cast<size_t>(std::ranges::count_if(dead, is_carried)) == rounds.carried) {
    std::erase_if(dead, is_carried);
  }
  if (dead.size() == rounds.node.outputs().size()) return false;
  for (const size_t i : dead) rounds.Drop(r, i);
  return !dead.empty();
}

// One has to stay, for its length.
bool DropUnreadScans(Rewriter& r, const Rounds& rounds) {
  const size_t before = rounds.body.inputs.size();
  for (size_t i = before; i-- > rounds.carried && rounds.body.inputs.size() > rounds.carried + 1;) {
    if (IsWanted(rounds.body.inputs[i])) continue;
    rounds.DropOperand(r, i);
    rounds.DropEntries(r, {"scan_input_axes", "scan_input_directions"}, i - rounds.carried);
  }
  if (rounds.body.inputs.size() == before) return false;
  std::vector<Attribute> attributes(rounds.node.attributes.begin(), rounds.node.attributes.end());
  std::ranges::find(attributes, "num_scan_inputs", &Attribute::name)->i =
      static_cast<int64_t>(rounds.body.inputs.size() - rounds.carried);
  rounds.node.attributes = r.model().arena.SaveArray<Attribute>(attributes);
  return true;
}

// What each round appends to carried list `i`, if that starts empty and the body does nothing else with it.
Value* AppendedMember(const Rounds& rounds, size_t i) {
  const Fact& initial = rounds.initial(i)->fact;
  if (initial.kind != ValueKind::kSequence || initial.items == nullptr || !initial.items->empty())
    return nullptr;
  const Node* insert = PrivateProducerOf(rounds.result(i), "SequenceInsert");
  if (insert == nullptr || insert->input(0) != rounds.current(i) || !HasOneUse(rounds.current(i)))
    return nullptr;
  const bool is_last = insert->input(2) == nullptr || insert->input(2) == rounds.body.inputs[0];
  return is_last && insert->input(1)->fact.has_shape() ? insert->input(1) : nullptr;
}

// The member's dims that are the same in every round. The others are Unknown.
Exprs SteadyDims(const Value& member, const Node& loop) {
  Exprs dims = member.fact.dims;
  for (Expr& dim : dims) {
    dim = Resolve(dim);
    if (dim.node() != nullptr && dim.node()->scope > loop.graph()->depth()) dim = Expr::Unknown();
  }
  return dims;
}

// How a ConcatFromSequence gets its result from the stacked members: a Transpose and then a view.
struct Restacking {
  Node* join;
  Ints perm;
  Exprs dims;
};

std::optional<Restacking> PlanRestacking(const Rewriter& r, Node& join, const Exprs& stacked) {
  if (!join.Is("ConcatFromSequence") || !join.checked || join.pinned || join.output()->pinned)
    return std::nullopt;
  const bool stacks = IntOf(join, "new_axis", 0) != 0;
  const int rank = static_cast<int>(stacked.size());
  const std::optional<int> axis = AxisIn(IntOf(join, "axis", 0), stacks ? rank : rank - 1);
  if (!axis || (*axis != 0 && !r.MayEmit("Transpose"))) return std::nullopt;
  Restacking plan = {&join, Ints(rank), {}};
  std::iota(plan.perm.begin(), plan.perm.end(), 0);
  std::rotate(plan.perm.begin(), plan.perm.begin() + 1, plan.perm.begin() + *axis + 1);
  for (const int64_t from : plan.perm) plan.dims.push_back(stacked[from]);
  if (stacks) return plan;
  const Exprs moved = plan.dims;
  plan.dims[*axis] = moved[*axis] * moved[*axis + 1];
  plan.dims.erase(plan.dims.begin() + *axis + 1);
  return plan.dims[*axis].known() && r.CanView(moved, plan.dims) ? std::optional(plan) : std::nullopt;
}

bool StackList(Rewriter& r, Rounds& rounds, size_t i) {
  Node& loop = rounds.node;
  const Value* list = loop.output(i);
  Value* member = IsWanted(list) && !list->pinned ? AppendedMember(rounds, i) : nullptr;
  if (member == nullptr || member->fact.dtype == DType::kUndefined || list->uses.size() > kFewUses)
    return false;
  Fact stacked = Fact::OfShape(member->fact.dtype, SteadyDims(*member, loop));
  const bool is_steady = std::ranges::all_of(stacked.dims, &Expr::known);
  stacked.dims.insert(stacked.dims.begin(), Expr::Unknown());
  r.evaluator().Complete(stacked, nullptr);
  std::vector<Restacking> plans;
  for (const Use& use : list->uses) {
    // Members that are joined, and not stacked, may differ in length.
    if (use.node->graph() != loop.graph() || (!is_steady && IntOf(*use.node, "new_axis", 0) == 0))
      return false;
    std::optional<Restacking> plan = PlanRestacking(r, *use.node, stacked.dims);
    if (!plan) return false;
    plans.push_back(*std::move(plan));
  }

  Model& model = r.model();
  const DeclaredType tensor = {.kind = ValueKind::kTensor, .dtype = stacked.dtype};
  rounds.body.AddOutput(
      {rounds.body.outputs[rounds.first_result + i].name, model.arena.New<DeclaredType>(tensor)}, member);
  Value* output = model.NewValue(loop.graph(), {});
  output->is_new = true;
  output->fact = std::move(stacked);
  loop.SetOutput(loop.outputs().size(), output);
  // All are made first: the plans hold for this fact, and the output takes on that of a join which it
  // replaces.
  std::vector<Value*> restacked;
  for (const Restacking& plan : plans) {
    r.SetPosition(plan.join);
    Value* moved =
        plan.perm[0] == 0 ? output : r.Emit("Transpose", {output}, {IntsAttribute("perm", plan.perm)});
    restacked.push_back(r.EmitView(moved, plan.dims));
  }
  for (size_t k = 0; k < plans.size(); ++k) {
    r.Rewire(plans[k].join->output(), restacked[k]);
    r.Remove(*plans[k].join);
  }
  rounds.Drop(r, i);
  r.Changed(loop);
  return true;
}

}  // namespace

// Sound: a value that each round hands on as it got it, or as it first was, is its initial value throughout.
bool TrimRounds(Rewriter& r, Node& node) {
  std::optional<Rounds> rounds = Rounds::Of(node);
  if (!rounds) return false;
  const int64_t edits = r.edits();
  for (size_t i = 0; i < rounds->carried; ++i) {
    const Value* next = SourceOf(rounds->result(i));
    if (next != rounds->current(i) && next != rounds->initial(i)) continue;
    TryToReplace(r, rounds->current(i), rounds->initial(i));
    TryToReplace(r, node.output(i), rounds->initial(i));
  }
  if (DropDeadValues(r, *rounds) || (rounds->is_scan() && DropUnreadScans(r, *rounds))) r.Changed(node);
  return r.edits() != edits;
}

// Sound: a Loop stacks what its rounds give, in order. With no round, joining the empty list would have
// failed.
bool StackLoopLists(Rewriter& r, Node& node) {
  std::optional<Rounds> rounds = Rounds::Of(node);
  for (size_t i = 0; rounds && i < rounds->carried; ++i) {
    if (StackList(r, *rounds, i)) return true;
  }
  return false;
}

}  // namespace onnxfold::control
