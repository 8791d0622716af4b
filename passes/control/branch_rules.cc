// Rules on If and Loop. Their kernels have checked that the subgraphs' inputs and outputs match.
#include <algorithm>

#include "ir/text.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

Graph& SubgraphOf(const Node& node, std::string_view name) { return *node.attribute(name)->graphs[0]; }

bool IsWanted(const Value* value) { return value != nullptr && (!value->uses.empty() || value->pinned); }

void TryToReplace(Rewriter& r, Value* old, Value* value) {
  if (old != nullptr && r.Replace(old, value)) r.Commit(Numerics::kExact);
}

bool HasPinnedOutput(const Node& node) {
  return std::ranges::any_of(node.outputs(), [](const Value* v) { return v != nullptr && v->pinned; });
}

bool MayDissolve(const Node& holder) {
  bool may = !HasPinnedOutput(holder) && std::ranges::none_of(holder.outputs(), IsIrreplaceableOutput);
  holder.ForEachSubgraph([&](const Graph& graph) {
    graph.ForEachNode([&](const Node& node) { may &= !node.pinned && !HasPinnedOutput(node); });
    may &= std::ranges::count(graph.output_values(), nullptr) == 0;
    // A function has no initializers, and only a dense one becomes a Constant node.
    may &= std::ranges::all_of(graph.initializers, [&](const Value* value) {
      return !value->pinned &&
             (value->is_constant() || (value->role == ValueRole::kSparse && graph.function == nullptr));
    });
  });
  return may;
}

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

// Past the Identity that a subgraph needs to return a value that it did not make.
Value* SourceOf(Value* result) {
  const Node* identity = ProducerOf(result, "Identity");
  return identity != nullptr && identity->graph() == result->graph ? identity->input(0) : result;
}

void DropGraphOutput(Rewriter& r, Graph& graph, size_t i) {
  Node& sink = *graph.sink();
  const size_t last = graph.outputs.size() - 1;
  for (size_t k = i; k <= last; ++k) r.Rewire(sink, k, sink.input(k + 1));
  graph.outputs.erase(graph.outputs.begin() + i);
}

void CloseUpOutputs(Node& node, size_t dropped) {
  const std::vector<Value*> later(node.outputs().begin() + dropped + 1, node.outputs().end());
  node.TruncateOutputs(dropped);
  for (Value* output : later) node.SetOutput(node.outputs().size(), output);
}

// A loop may take an optional and give back its element, which is another type.
bool KeepsKind(const Value* initial, const Value* next) {
  return initial != nullptr && initial->fact.kind != ValueKind::kUnknown &&
         (initial->fact.kind != ValueKind::kOptional || next->fact.kind == ValueKind::kOptional);
}

bool HoldsOne(const Value& value, DType type) {
  return value.fact.dtype == type && value.fact.StaticCount() == 1;
}

Value* ScalarLike(Rewriter& r, const Value& input, int64_t value) {
  return r.Constant(Tensor::FromInts(input.fact.dtype, *input.fact.StaticShape(), Ints{value}));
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
  const Expr limit = ScalarOf(node.input(0));
  const Truth starts = node.input(1) != nullptr ? Prove(ScalarOf(node.input(1))) : Truth::kTrue;
  const bool is_skipped = starts == Truth::kFalse || ProvenLe(limit, 0);
  const Node* failing = is_skipped ? nullptr : FailingNodeOf(SubgraphOf(node, "body"));
  const bool never = is_skipped || failing != nullptr;
  if ((!never && (starts != Truth::kTrue || !ProvenEqual(limit, 1))) || !MayDissolve(node)) return false;
  Graph& body = SubgraphOf(node, "body");
  const size_t carried = body.inputs.size() - 2;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (i < carried ? !KeepsKind(node.input(i + 2), body.output_values()[i + 1])
                    : never && IsWanted(node.output(i))) {
      return false;
    }
  }
  if (!never && node.outputs().size() > carried && !r.MayEmit("Unsqueeze")) return false;
  WarnOfRemoval(r, failing);
  if (!never) {
    if (!HoldsOne(*body.inputs[0], DType::kInt64) || !HoldsOne(*body.inputs[1], DType::kBool)) return false;
    r.Rewire(body.inputs[0], ScalarLike(r, *body.inputs[0], 0));
    r.Rewire(body.inputs[1], ScalarLike(r, *body.inputs[1], 1));
    for (size_t i = 2; i < body.inputs.size(); ++i) r.Rewire(body.inputs[i], node.input(i));
    Hoist(r, body);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (!IsWanted(node.output(i))) continue;
    Value* result = never ? node.input(i + 2) : body.output_values()[i + 1];
    r.Rewire(node.output(i), i < carried ? result : r.EmitWithAxes("Unsqueeze", result, {0}));
  }
  r.Remove(node);
  return true;
}

// A value that each round hands on as it got it, or as it first was, is its initial value throughout.
bool TrimLoopValues(Rewriter& r, Node& node) {
  Graph& body = SubgraphOf(node, "body");
  if (std::ranges::count(body.output_values(), nullptr) > 0) return false;
  const int64_t edits = r.edits();
  bool dropped = false;
  for (size_t i = node.outputs().size(); i-- > 0;) {
    Value* output = node.output(i);
    Value* input = i + 2 < body.inputs.size() ? body.inputs[i + 2] : nullptr;
    Value* initial = node.input(i + 2);
    if (input != nullptr && (initial == nullptr || input->role != ValueRole::kInput)) continue;
    const Value* next = SourceOf(body.output_values()[i + 1]);
    if (input != nullptr && (next == input || next == initial)) {
      TryToReplace(r, input, initial);
      TryToReplace(r, output, initial);
    }
    if (IsWanted(output) || IsWanted(input) || node.outputs().size() == 1) continue;
    // Before opset 11 a Loop has to carry a value.
    if (input != nullptr && body.inputs.size() == 3 && r.opset() < 11) continue;
    DropGraphOutput(r, body, i + 1);
    CloseUpOutputs(node, i);
    dropped = true;
    if (input == nullptr) continue;
    body.inputs.erase(body.inputs.begin() + i + 2);
    for (size_t k = i + 2; k <= body.inputs.size(); ++k) r.Rewire(node, k, node.input(k + 1));
    // The limit and the condition keep their places even where they are omitted.
    node.SetInput(1, node.input(1));
  }
  if (dropped) r.Changed(node);
  return r.edits() != edits;
}

}  // namespace onnxfold::control
