// Transposes next to each other, next to Reshapes, and around ops that take any layout.
#include <algorithm>
#include <numeric>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/layout/arrangement.h"
#include "passes/rules/layout/district.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

constexpr size_t kLongestLayoutChain = 6;

// Sound: permutations compose, and the identity moves nothing.
bool ComposeTransposes(Rewriter& rewriter, Node& node) {
  std::optional<Ints> perm = PermutationOf(node);
  if (!perm) return false;
  Value* source = node.input(0);
  if (std::ranges::is_sorted(*perm)) return rewriter.Replace(node, source);

  const Node* inner = UncheckedProducerOf(source);
  const std::optional<Ints> first =
      inner != nullptr && inner->Is("Transpose") ? PermutationOf(*inner) : std::nullopt;
  if (!first || first->size() != perm->size()) return false;
  for (int64_t& axis : *perm) axis = (*first)[axis];
  if (std::ranges::is_sorted(*perm)) return rewriter.Replace(node, inner->input(0));
  // In a subgraph, that would repeat the outer work on each run.
  if (inner->graph() != node.graph()) return false;
  return rewriter.Replace(node, rewriter.EmitLike(node, {inner->input(0)}, {IntsAttribute("perm", *perm)}));
}

// A view as `before`, a Transpose unless `perm` is empty, and a view as the result.
struct LayoutPlan {
  Exprs before;
  Ints perm;

  Exprs After() const { return perm.empty() ? before : Permuted(before, perm); }
};

// The axes that have a block, ordered by the blocks that `order` lists, and then those of size 1.
std::pair<Ints, Ints> AxesByBlock(std::span<const int64_t> block_of_axis, std::span<const int64_t> order) {
  std::pair<Ints, Ints> axes;
  for (const int64_t block : order) {
    for (int64_t axis = 0; axis < std::ssize(block_of_axis); ++axis) {
      if (block_of_axis[axis] == block) axes.first.push_back(axis);
    }
  }
  for (int64_t axis = 0; axis < std::ssize(block_of_axis); ++axis) {
    if (block_of_axis[axis] < 0) axes.second.push_back(axis);
  }
  return axes;
}

// A permutation that takes the next of `units` wherever `shape` has a 1, and else the next of `others`.
Ints Interleave(std::span<const Expr> shape, const Ints& others, const Ints& units) {
  Ints perm;
  size_t unit = 0;
  for (const Expr dim : shape) perm.push_back(dim == Expr(1) ? units[unit++] : others[perm.size() - unit]);
  return perm;
}

std::vector<LayoutPlan> PlansFor(const Arrangement& arrangement, const Exprs& source, const Exprs& result) {
  if (arrangement.keeps_order()) return {{source, {}}};
  std::vector<LayoutPlan> plans;
  if (const std::optional<Ints> blocks = AssignToRuns(source, arrangement.SourceSizes())) {
    const auto [others, units] = AxesByBlock(*blocks, arrangement.Permutation());
    const bool fits =
        source.size() == result.size() && std::ranges::count(result, Expr(1)) == std::ssize(units);
    plans.push_back({source, Interleave(fits ? result : source, others, units)});
  }
  if (const std::optional<Ints> blocks = AssignToRuns(result, arrangement.ResultSizes())) {
    const auto [others, units] = AxesByBlock(*blocks, Inverse(arrangement.Permutation()));
    const LayoutPlan backward = {result, Interleave(result, others, units)};
    plans.push_back({backward.After(), Inverse(backward.perm)});
  }
  plans.push_back({arrangement.SourceSizes(), arrangement.Permutation()});
  return plans;
}

// The nodes that a plan takes, if each of its views has a constant form.
std::optional<int> CostOf(const Rewriter& rewriter, const LayoutPlan& plan, const Exprs& source,
                          const Exprs& result) {
  int cost = plan.perm.empty() ? 0 : 1;
  for (const auto& [from, to] : {std::pair(source, plan.before), std::pair(plan.After(), result)}) {
    if (ProvenEqual(from, to)) continue;
    if (!rewriter.CanView(from, to)) return std::nullopt;
    ++cost;
  }
  return cost;
}

// `chain` runs from the last node to the first, and `freed` of them die with the last.
bool ShortenChain(Rewriter& rewriter, std::span<Node* const> chain, int freed) {
  Value* source = chain.back()->input(0);
  const Exprs result = chain.front()->output()->fact.dims;
  Arrangement arrangement(source->fact.dims);
  size_t highest_rank = 0;
  for (size_t i = chain.size(); i-- > 0;) {
    if (!chain[i]->Is("Transpose")) continue;
    const Exprs& dims = chain[i]->input(0)->fact.dims;
    if (!arrangement.Transpose(dims, *PermutationOf(*chain[i]))) return false;
    highest_rank = std::max(highest_rank, dims.size());
  }

  std::optional<LayoutPlan> best;
  for (LayoutPlan& plan : PlansFor(arrangement, source->fact.dims, result)) {
    // Many runtimes limit the rank of a Transpose, or have fast paths only for low ones.
    if (plan.perm.size() > std::max<size_t>(highest_rank, 4)) continue;
    const std::optional<int> cost = CostOf(rewriter, plan, source->fact.dims, result);
    if (!cost || *cost >= freed) continue;
    freed = *cost;
    best = std::move(plan);
  }
  if (!best) return false;

  Value* value = rewriter.EmitView(source, best->before);
  if (value != nullptr && !best->perm.empty()) {
    value = rewriter.Emit("Transpose", {value}, {IntsAttribute("perm", best->perm)});
  }
  if (value != nullptr) value = rewriter.EmitView(value, result);
  return rewriter.Replace(*chain.front(), value);
}

bool IsLayoutNode(const Node* node) {
  return IsView(node) || (node != nullptr && node->Is("Transpose") && PermutationOf(*node) &&
                          node->input(0)->fact.has_shape() && node->output()->fact.has_shape());
}

// Sound: both forms have the same Arrangement and the same shape.
bool MergeLayoutChain(Rewriter& rewriter, Node& root) {
  std::vector<Node*> chain;
  int freed = 0;
  bool transposes = false;
  for (Node* node = &root;
       IsLayoutNode(node) && node->graph() == root.graph() && chain.size() < kLongestLayoutChain;
       node = AnyProducerOf(node->input(0))) {
    if (freed == std::ssize(chain) && (node == &root || HasOneUse(node->output()))) ++freed;
    chain.push_back(node);
    transposes = transposes || node->Is("Transpose");
    if (transposes && chain.size() > 1 && ShortenChain(rewriter, chain, freed)) return true;
  }
  return false;
}

bool MoveDistrict(Rewriter& rewriter, Value* seed, const Ints& perm) {
  if (!seed->fact.has_shape() || seed->is_constant()) return false;
  District all(rewriter, seed, perm, Numerics::kRounds);
  if (!all.Plan()) return false;
  if (all.numerics() == Numerics::kExact) return all.Propose();
  // The commit looks for a step function only behind the edit.
  const bool may_round = all.numerics() != Numerics::kRounds || !all.MovesStep();
  if (may_round && all.Propose() && !rewriter.Commit(Numerics::kExact)) return true;
  // Where a move that rounds is declined, the nodes that do not may still move.
  rewriter.Sweep();
  District exact(rewriter, seed, perm, Numerics::kExact);
  return exact.Plan() && exact.Propose();
}

// Sound: each node that moves computes the transpose of its old result from the transposes of its operands.
template <bool kAhead>
bool MoveTransposes(Rewriter& rewriter, Node& node) {
  const std::optional<Ints> perm = PermutationOf(node);
  if (!perm) return false;
  return kAhead ? MoveDistrict(rewriter, node.input(0), *perm)
                : MoveDistrict(rewriter, node.output(), Inverse(*perm));
}

}  // namespace

void AddTransposeRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "merge-transposes",
                            .summary = "Composes consecutive Transposes, and removes one that moves nothing",
                            .roots = {"Transpose"},
                            .apply = ComposeTransposes,
                            .numerics = Numerics::kExact,
                            .takes_unchecked = true});
  pipeline.rules.push_back({.name = "merge-layout-chain",
                            .summary = "Shortens a run of Transposes and Reshapes",
                            .roots = {kView, "Transpose"},
                            .apply = MergeLayoutChain,
                            .numerics = Numerics::kExact});
  for (const auto move : {MoveTransposes<true>, MoveTransposes<false>}) {
    pipeline.rules.push_back(
        {.name = "move-transpose",
         .summary = "Moves Transposes across ops that take any layout, where that leaves fewer",
         .roots = {"Transpose"},
         .apply = move,
         .numerics = Numerics::kExact,
         .late = true});  // A normalisation is recomposed only on the last axes.
  }
}

}  // namespace onnxfold
