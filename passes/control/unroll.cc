// Replaces a Loop or a Scan of a known count by one copy of its body for each round.
#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/text.h"
#include "kernels/evaluation/interpreter.h"
#include "passes/control/bodies.h"
#include "passes/control/graph_copy.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

constexpr int64_t kMostShortRounds = 64;
// For an op that is to be avoided. The nodes are those of the whole model afterwards.
constexpr int64_t kMostForcedRounds = 4096;
constexpr int64_t kMostUnrolledNodes = 1 << 18;

// The values around a body, as they are known now.
class Surroundings final : public Scope {
 public:
  const Fact& FactOf(const Value& value) const override { return value.fact; }
  absl::StatusOr<std::vector<Fact>> Enter(Graph& /*subgraph*/, std::span<const Fact> /*inputs*/) override {
    return Declined("it only lends its values");
  }
};

// Follows a condition that the body computes, as from a counter of its own.
std::optional<int64_t> TryRounds(Rewriter& r, const Rounds& rounds, Expr limit, int64_t most) {
  Surroundings surroundings;
  std::vector<Fact> inputs(2);
  for (size_t i = 0; i < rounds.carried; ++i) inputs.push_back(rounds.initial(i)->fact);
  for (int64_t round = 0; round < most && ProvenLt(round, limit); ++round) {
    std::ranges::transform(rounds.CounterAt(round), inputs.begin(), Fact::OfConstant);
    absl::StatusOr<Interpretation> run = Interpret(r.evaluator(), rounds.body, inputs, &surroundings);
    if (!run.ok()) break;
    if (limit == round + 1) return round + 1;
    const std::optional<Exprs> condition = run->outputs[0].IntElements();
    const Truth goes_on = condition && condition->size() == 1 ? Prove(condition->front()) : Truth::kUnknown;
    // Without a first condition the specification ignores the body's, and ONNX Runtime obeys it.
    if (goes_on == Truth::kFalse && rounds.node.input(1) != nullptr) return round + 1;
    if (goes_on != Truth::kTrue) break;
    for (size_t i = 0; i < rounds.carried; ++i) {
      inputs[i + 2] = std::move(run->outputs[i + 1]);
      ForgetInnerSymbols(inputs[i + 2], r.model().exprs.scope());
    }
  }
  return std::nullopt;
}

// The count, if it is proven, and from 1 to `most`.
std::optional<int64_t> CountRounds(Rewriter& r, const Rounds& rounds, int64_t most) {
  Expr count;
  if (rounds.is_scan()) {
    for (size_t i = rounds.carried; i < rounds.body.inputs.size() && !count.is_constant(); ++i) {
      const Fact& scanned = rounds.node.input(i)->fact;
      const std::optional<int> axis =
          AxisIn(rounds.Entry("scan_input_axes", i - rounds.carried), scanned.rank());
      if (axis) count = Resolve(scanned.dims[*axis]);
    }
  } else {
    if (rounds.Starts() != Truth::kTrue || !rounds.HasPlainCounter()) return std::nullopt;
    count = rounds.node.input(0) != nullptr ? ScalarOf(rounds.node.input(0)) : kInt64Max;
    if (Prove(ScalarOf(rounds.condition())) != Truth::kTrue) return TryRounds(r, rounds, count, most);
  }
  if (!count.is_constant() || count.value() < 1 || count.value() > most) return std::nullopt;
  return count.value();
}

// What a value of the body comes to once the rounds are written out. Each kind takes more nodes than the
// last.
enum class Variation : uint8_t {
  kFolds,   // A constant in each round.
  kSteady,  // The same in all rounds, so its copies merge.
  kPerRound,
};

// The nodes that the rounds are expected to leave, once they are simplified.
class UnrolledCost {
 public:
  explicit UnrolledCost(const Rounds& rounds) : rounds_(rounds) {
    // A value that starts as a constant is taken to stay one, until a round shows otherwise.
    std::vector<bool> folds;
    for (size_t i = 0; i < rounds.carried; ++i)
      folds.push_back(static_cast<bool>(rounds.initial(i)->fact.constant));
    for (int guess = 1; !Weigh(folds); ++guess) {
      if (guess == kMostGuesses) folds.assign(folds.size(), false);
    }
    for (size_t i = rounds.carried; i < rounds.node.outputs().size(); ++i) {
      if (!IsWanted(rounds.node.output(i)) || VariationOf(rounds.result(i)) == Variation::kFolds) continue;
      ++once_;
      ++per_round_;
    }
  }

  // The most rounds that leave no more nodes than these.
  int64_t RoundsWithin(int64_t nodes) const {
    return per_round_ == 0 ? kInt64Max : (nodes - once_) / per_round_;
  }

 private:
  static constexpr int kMostGuesses = 4;

  Variation VariationOf(const Value* value) const {
    if (value == nullptr || value->fact.constant) return Variation::kFolds;
    const auto found = variations_.find(value);
    return found != variations_.end() ? found->second : Variation::kSteady;
  }

  // A list whose members are known resolves into them.
  bool Vanishes(const Node& node) const {
    if (node.Is("Identity")) return true;
    if (!IsAnyOf(node, {"SequenceAt", "SequenceInsert", "SequenceErase"}) || node.input(0) == nullptr)
      return false;
    const Value* list = node.input(0);
    for (size_t i = 0; i < rounds_.carried; ++i) {
      if (list == rounds_.current(i)) list = rounds_.initial(i);
    }
    return list->fact.items != nullptr &&
           VariationOf(node.input(node.Is("SequenceInsert") ? 2 : 1)) == Variation::kFolds;
  }

  // Whether the guess holds. It is weakened otherwise.
  bool Weigh(std::vector<bool>& folds) {
    once_ = per_round_ = 0;
    for (size_t i = 0; i < rounds_.body.inputs.size(); ++i) {
      const bool is_scanned = i >= rounds_.first_input + rounds_.carried;
      const bool is_constant = is_scanned ? static_cast<bool>(rounds_.node.input(i)->fact.constant)
                                          : i < rounds_.first_input || folds[i - rounds_.first_input];
      variations_[rounds_.body.inputs[i]] = is_constant ? Variation::kFolds : Variation::kPerRound;
      per_round_ += is_scanned && !is_constant ? 1 : 0;
    }
    for (const Node* node = rounds_.body.first(); !node->is_sink(); node = node->next()) {
      Variation variation =
          node->repeatable && !node->has_subgraphs() ? Variation::kFolds : Variation::kPerRound;
      bool reads_round = false;
      for (const Value* input : node->inputs()) {
        variation = std::max(variation, VariationOf(input));
        reads_round |= input != nullptr && !input->fact.constant && VariationOf(input) == Variation::kFolds;
      }
      if (variation == Variation::kSteady && reads_round) variation = Variation::kPerRound;
      for (const Value* output : node->outputs()) variations_[output] = variation;
      if (variation == Variation::kFolds || Vanishes(*node)) continue;
      ++(variation == Variation::kSteady ? once_ : per_round_);
      node->ForEachSubgraph([&](const Graph& subgraph) { per_round_ += CountNodes(subgraph); });
    }
    bool holds = true;
    for (size_t i = 0; i < folds.size(); ++i) {
      if (!folds[i] || VariationOf(rounds_.result(i)) == Variation::kFolds) continue;
      folds[i] = holds = false;
    }
    return holds;
  }

  const Rounds& rounds_;
  absl::flat_hash_map<const Value*, Variation> variations_;
  int64_t once_ = 0;
  int64_t per_round_ = 0;
};

std::vector<Value*> InputsOfRound(Rewriter& r, const Rounds& rounds, std::span<Value* const> carried,
                                  int64_t round, int64_t count) {
  std::vector<Value*> inputs;
  if (!rounds.is_scan()) {
    for (const Tensor& scalar : rounds.CounterAt(round)) inputs.push_back(r.Constant(scalar));
  }
  inputs.insert(inputs.end(), carried.begin(), carried.end());
  for (size_t i = 0; inputs.size() < rounds.body.inputs.size(); ++i) {
    const int64_t position = rounds.Entry("scan_input_directions", i) == 0 ? round : count - 1 - round;
    Value* index = r.Constant(Tensor::FromInts(DType::kInt64, {}, Ints{position}));
    inputs.push_back(Settled(r, r.Emit("Gather", {rounds.node.input(inputs.size()), index},
                                       {IntAttribute("axis", rounds.Entry("scan_input_axes", i))})));
  }
  return inputs;
}

Value* EmitStack(Rewriter& r, const Rounds& rounds, size_t i, std::vector<Value*> slices) {
  if (rounds.Entry("scan_output_directions", i) != 0) std::ranges::reverse(slices);
  const int64_t axis = rounds.Entry("scan_output_axes", i);
  for (Value*& slice : slices) slice = r.EmitWithAxes("Unsqueeze", slice, {axis});
  return r.Emit("Concat", slices, {IntAttribute("axis", axis)});
}

// Sound: it is what the op does. The body was simplified only on facts that hold in every round.
void Unroll(Rewriter& r, const Rounds& rounds, int64_t count) {
  Node& node = rounds.node;
  LiftConstants(rounds.body);
  std::vector<Value*> carried;
  for (size_t i = 0; i < rounds.carried; ++i) carried.push_back(rounds.initial(i));
  std::vector<std::vector<Value*>> slices(node.outputs().size() - rounds.carried);
  for (int64_t round = 0; round < count; ++round) {
    const std::vector<Value*> inputs = InputsOfRound(r, rounds, carried, round, count);
    const std::vector<Value*> results =
        GraphCopier(r, node, Cat(NameOf(node), "/", round)).Run(rounds.body, inputs);
    const std::span<Value* const> given = std::span(results).subspan(rounds.first_result);
    std::ranges::copy(given.first(carried.size()), carried.begin());
    for (size_t i = 0; i < slices.size(); ++i) slices[i].push_back(given[carried.size() + i]);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (!IsWanted(node.output(i))) continue;
    const size_t k = i - carried.size();
    r.Rewire(node.output(i), i < carried.size() ? carried[i] : EmitStack(r, rounds, k, std::move(slices[k])));
  }
  r.Remove(node);
}

// `room` is how many more nodes the model may have.
void TryToUnroll(Rewriter& r, Node& node, int64_t& room) {
  const std::optional<Rounds> rounds = Rounds::Of(node);
  if (!rounds || !rounds->KeepsKinds() || !MayDissolve(node) || !MayRepeat(rounds->body)) return;
  r.SetPosition(&node);
  const int64_t stacked = std::ssize(node.outputs()) - static_cast<int64_t>(rounds->carried);
  if (stacked > 0 && !(r.MayEmit("Unsqueeze") && r.MayEmit("Concat"))) return;
  if (rounds->is_scan() && !r.MayEmit("Gather")) return;

  const int64_t body_nodes = CountNodes(rounds->body);
  const int64_t copied = 1 + body_nodes + stacked + IntOf(node, "num_scan_inputs", 0);
  const int64_t most = IsAvoided(r.settings(), *node.op)
                           ? kMostForcedRounds
                           : std::min(kMostShortRounds, UnrolledCost(*rounds).RoundsWithin(1 + body_nodes));
  const std::optional<int64_t> count = CountRounds(r, *rounds, std::min(most, room / copied));
  if (!count) return;
  room -= *count * copied;
  Unroll(r, *rounds, *count);
}

}  // namespace

// A loop in the copies has no facts yet, and waits for the next turn.
absl::Status UnrollLoops(Rewriter& r) {
  std::vector<Node*> loops;
  int64_t room = kMostUnrolledNodes;
  for (const Graph* root : r.model().RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      --room;
      if (node.checked && !node.pinned && IsAnyOf(node, {"Loop", "Scan"})) loops.push_back(&node);
    });
  }
  ExprPool& pool = r.model().exprs;
  const int scope = pool.scope();
  for (Node* loop : loops) {
    if (loop->is_erased()) continue;
    pool.set_scope(loop->graph()->depth());
    TryToUnroll(r, *loop, room);
  }
  pool.set_scope(scope);
  return absl::OkStatus();
}

}  // namespace onnxfold::control
