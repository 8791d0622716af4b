#include "passes/opsets/bodies.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "passes/control/graph_copy.h"
#include "passes/control/rules.h"
#include "passes/opsets/speller.h"

namespace onnxfold::opsets {
namespace {

// A few nested functions can stand for billions of nodes.
constexpr int64_t kMostInlinedNodes = 1 << 20;

// Steps read facts and constants, and the driver does not run between them.
void InferAndFold(Rewriter& r, Node& node) {
  r.Infer(node);
  node.ForEachSubgraph([&](const Graph& subgraph) {
    for (Node* inner = subgraph.first(); !inner->is_sink(); inner = inner->next()) InferAndFold(r, *inner);
  });
  r.SetPosition(&node);
  for (Value* output : node.outputs()) {
    const Tensor known = output != nullptr ? output->fact.constant : Tensor();
    if (known && known.file_bytes() <= kLargestCopiedConstant) r.Rewire(output, r.Constant(known));
  }
}

bool FitsItsBody(const Node& call) {
  const Graph& body = *call.op->function->body;
  bool fits = !call.pinned && !call.has_subgraphs() && call.outputs().size() <= body.outputs.size();
  for (size_t i = 0; fits && i < call.outputs().size(); ++i) {
    const Value* result = body.output_values()[i];
    const auto passed = std::ranges::find(body.inputs, result);
    fits = call.output(i) == nullptr ||
           (!call.output(i)->pinned && result != nullptr &&
            (passed == body.inputs.end() || call.input(passed - body.inputs.begin()) != nullptr));
  }
  body.ForEachNode([&](const Node& node) {
    const int64_t version = call.graph()->OpsetVersion(node.op->domain);
    fits &= node.op->domain.empty() || version == 0 || version == node.op->version;
  });
  return fits;
}

// The calls that came with the body.
std::vector<Node*> InlineCall(Rewriter& r, Node& call) {
  const Node* before = call.previous();
  control::GraphCopier copier(r, call, Cat(NameOf(call)));
  const std::vector<Value*> results = copier.Run(*call.op->function->body, call.inputs());
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    if (call.output(i) != nullptr) r.Rewire(call.output(i), results[i]);
  }
  for (Node* copy = before != nullptr ? before->next() : call.graph()->first(); copy != &call;
       copy = copy->next())
    InferAndFold(r, *copy);
  r.Remove(call);
  r.Sweep();
  return copier.calls();
}

}  // namespace

absl::Status ExpandOnnxBody(Rewriter& r, Node& node) {
  std::vector<const Fact*> facts;
  for (const Value* input : node.inputs()) facts.push_back(input != nullptr ? &input->fact : nullptr);
  Schemas* schemas = r.evaluator().schemas();
  const Function* body = schemas != nullptr ? schemas->Body({node, node.attributes, facts}) : nullptr;
  if (body == nullptr) return absl::NotFoundError("no other ops say the same");
  OpType* as_call = r.model().arena.New<OpType>(*node.op);
  as_call->function = const_cast<Function*>(body);
  const OpType* own = std::exchange(node.op, as_call);
  const bool fits = FitsItsBody(node);
  if (fits) InlineCall(r, node);
  node.op = own;
  return fits ? absl::OkStatus() : Cannot("it is kept");
}

bool InlineCallsLeadingTo(Rewriter& r, absl::FunctionRef<bool(const Node&)> needs_caller) {
  Model& model = r.model();
  absl::flat_hash_map<const Function*, std::vector<const Function*>> callers;
  absl::flat_hash_map<const Function*, int64_t> sizes;  // Of those that lead to such a node.
  std::vector<const Function*> leading;
  for (const Function* function : model.functions) {
    function->body->ForEachNode([&](const Node& node) {
      if (node.op->function != nullptr) callers[node.op->function].push_back(function);
      if (needs_caller(node)) leading.push_back(function);
    });
  }
  while (!leading.empty()) {
    const Function* function = leading.back();
    leading.pop_back();
    if (sizes.contains(function)) continue;
    sizes[function] = control::CountNodes(*function->body) + 1;
    leading.insert(leading.end(), callers[function].begin(), callers[function].end());
  }
  if (sizes.empty()) return false;

  std::vector<Node*> calls;
  model.graph->ForEachNode([&](Node& node) {
    if (node.op->function != nullptr) calls.push_back(&node);
  });
  int64_t inlined = 0;
  for (size_t i = 0; i < calls.size() && inlined < kMostInlinedNodes; ++i) {
    const auto size = sizes.find(calls[i]->op->function);
    if (size == sizes.end() || calls[i]->is_erased() || !FitsItsBody(*calls[i])) continue;
    inlined += size->second;
    const std::vector<Node*> uncovered = InlineCall(r, *calls[i]);
    calls.insert(calls.end(), uncovered.begin(), uncovered.end());
  }
  control::RemoveUnusedFunctions(r).IgnoreError();
  return inlined > 0;
}

}  // namespace onnxfold::opsets
