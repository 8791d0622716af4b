// Subgraphs that run once or never: the branches of an If, and the body of a Loop of at most one round.
#include <algorithm>

#include "ir/text.h"
#include "passes/control/bodies.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

// If there is one, no successful run enters the subgraph. That must not stay: its shapes may now be plain
// to ONNX's inference, which would refuse the whole model when it is loaded.
const Node* FailingNodeOf(const Graph& subgraph) {
  for (const Node* node = subgraph.first(); !node->is_sink(); node = node->next()) {
    if (node->fails) return node;
  }
  return nullptr;
}

void WarnOfRemoval(Rewriter& r, const Node* failing) {
  if (failing == nullptr) return;
  const Node& holder = *failing->graph()->owner;
  r.log().warnings.push_back(Cat("a subgraph of the ", holder.op->name, " node '", NameOf(holder),
                                 "' is taken never to run, since its ", failing->op->name, " node '",
                                 NameOf(*failing), "' would fail"));
}

// Its facts hold symbols of a scope that it is leaving.
void ForgetFacts(Node& node) {
  for (Value* output : node.outputs()) {
    if (output != nullptr) output->fact = {};
  }
  node.ForEachSubgraph([](const Graph& subgraph) {
    for (Value* input : subgraph.inputs) {
      if (!input->is_constant()) input->fact = {};
    }
  });
}

// Moves a subgraph's nodes and initializers in front of the node that holds it.
void Hoist(Rewriter& r, Graph& subgraph) {
  Node& holder = *subgraph.owner;
  Graph& outer = *holder.graph();
  for (Value* result : subgraph.output_values()) {
    if (result->graph == &subgraph) result->is_new = true;
  }
  for (Value* initializer : std::exchange(subgraph.initializers, {})) {
    initializer->graph = &outer;
    outer.initializers.push_back(initializer);
  }
  subgraph.ForEachNode(ForgetFacts);
  while (!subgraph.first()->is_sink()) {
    Node* node = subgraph.first();
    subgraph.Unlink(node);
    outer.InsertBefore(&holder, node);
    r.Changed(*node);
  }
}

}  // namespace

// The other branch never runs.
bool InlineDecidedIf(Rewriter& r, Node& node) {
  Truth truth = Prove(ScalarOf(node.input(0)));
  const Node* failing = nullptr;
  for (const bool taken : {true, false}) {
    if (truth != Truth::kUnknown) break;
    failing = FailingNodeOf(SubgraphOf(node, taken ? "then_branch" : "else_branch"));
    if (failing != nullptr) truth = taken ? Truth::kFalse : Truth::kTrue;
  }
  if (truth == Truth::kUnknown || !MayDissolve(node)) return false;
  WarnOfRemoval(r, failing);
  Graph& branch = SubgraphOf(node, truth == Truth::kTrue ? "then_branch" : "else_branch");
  Hoist(r, branch);
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i) != nullptr) r.Rewire(node.output(i), branch.output_values()[i]);
  }
  r.Remove(node);
  return true;
}

// A value that both branches pass on from outside does not depend on the condition.
bool TrimIfOutputs(Rewriter& r, Node& node) {
  Graph& yes = SubgraphOf(node, "then_branch");
  Graph& no = SubgraphOf(node, "else_branch");
  if (std::ranges::count(yes.output_values(), nullptr) + std::ranges::count(no.output_values(), nullptr) > 0)
    return false;
  const int64_t edits = r.edits();
  bool dropped = false;
  for (size_t i = node.outputs().size(); i-- > 0;) {
    Value* output = node.output(i);
    Value* source = SourceOf(yes.output_values()[i]);
    if (source == SourceOf(no.output_values()[i])) TryToReplace(r, output, source);
    if (IsWanted(output) || node.outputs().size() == 1) continue;
    DropGraphOutput(r, yes, i);
    DropGraphOutput(r, no, i);
    CloseUpOutputs(node, i);
    dropped = true;
  }
  if (dropped) r.Changed(node);
  return r.edits() != edits;
}

// With no round, the shape of a stacked output is a runtime's guess, so those have to be unused.
bool InlineShortLoop(Rewriter& r, Node& node) {
  const std::optional<Rounds> rounds = Rounds::Of(node);
  if (!rounds) return false;
  const Expr limit = ScalarOf(node.input(0));
  const bool is_skipped = rounds->Starts() == Truth::kFalse || ProvenLe(limit, 0);
  const Node* failing = is_skipped ? nullptr : FailingNodeOf(rounds->body);
  const bool never = is_skipped || failing != nullptr;
  if (!never && (rounds->Starts() != Truth::kTrue || !ProvenEqual(limit, 1))) return false;
  if (!MayDissolve(node) || !rounds->KeepsKinds()) return false;
  const std::span<Value* const> stacked = node.outputs().subspan(rounds->carried);
  if (std::ranges::any_of(stacked, IsWanted) && (never || !r.MayEmit("Unsqueeze"))) return false;
  WarnOfRemoval(r, failing);
  if (!never) {
    if (!rounds->HasPlainCounter()) return false;
    const std::array<Tensor, 2> counter = rounds->CounterAt(0);
    for (size_t i = 0; i < rounds->body.inputs.size(); ++i) {
      r.Rewire(rounds->body.inputs[i], i < counter.size() ? r.Constant(counter[i]) : node.input(i));
    }
    Hoist(r, rounds->body);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (!IsWanted(node.output(i))) continue;
    Value* result = never ? rounds->initial(i) : rounds->result(i);
    r.Rewire(node.output(i), i < rounds->carried ? result : r.EmitWithAxes("Unsqueeze", result, {0}));
  }
  r.Remove(node);
  return true;
}

}  // namespace onnxfold::control
