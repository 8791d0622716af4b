#include "passes/control/bodies.h"

#include <algorithm>
#include <vector>

#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

bool HasPinnedOutput(const Node& node) {
  return std::ranges::any_of(node.outputs(), [](const Value* v) { return v != nullptr && v->pinned; });
}

bool HoldsOne(const Value& value, DType type) {
  return value.fact.dtype == type && value.fact.StaticCount() == 1;
}

}  // namespace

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

Value* SourceOf(Value* result) {
  const Node* identity = ProducerOf(result, "Identity");
  return identity != nullptr && identity->graph() == result->graph ? identity->input(0) : result;
}

void TryToReplace(Rewriter& r, Value* old, Value* value) {
  if (old != nullptr && r.Replace(old, value)) r.Commit(Numerics::kExact);
}

void DropGraphOutput(Rewriter& r, Graph& graph, size_t i) {
  Node& sink = *graph.sink();
  const size_t last = graph.outputs.size() - 1;
  for (size_t k = i; k <= last; ++k) r.Rewire(sink, k, sink.input(k + 1));
  graph.outputs.erase(graph.outputs.begin() + i);
}

void CloseUpOutputs(Node& node, size_t i) {
  const std::vector<Value*> later(node.outputs().begin() + i + 1, node.outputs().end());
  node.TruncateOutputs(i);
  for (Value* output : later) node.SetOutput(node.outputs().size(), output);
}

std::optional<Rounds> Rounds::Of(Node& node) {
  constexpr int64_t kUnbatchedScanSince = 9;
  const bool is_scan = node.Is("Scan");
  if (is_scan && node.op->version < kUnbatchedScanSince) return std::nullopt;
  Graph& body = SubgraphOf(node, "body");
  const size_t first = is_scan ? 0 : 2;
  for (size_t i = first; i < body.inputs.size(); ++i) {
    if (node.input(i) == nullptr || body.inputs[i]->role != ValueRole::kInput) return std::nullopt;
  }
  if (std::ranges::count(body.output_values(), nullptr) > 0) return std::nullopt;
  const auto scanned = static_cast<size_t>(IntOf(node, "num_scan_inputs", 0));
  return Rounds{node, body, body.inputs.size() - (is_scan ? scanned : first), first, first / 2};
}

int64_t Rounds::Entry(std::string_view attribute, size_t i) const {
  const Attribute* list = node.attribute(attribute);
  return list != nullptr && i < list->ints.size() ? list->ints[i] : 0;
}

Truth Rounds::Starts() const {
  return is_scan() || node.input(1) == nullptr ? Truth::kTrue : Prove(ScalarOf(node.input(1)));
}

bool Rounds::KeepsKinds() const {
  for (size_t i = 0; i < carried; ++i) {
    const ValueKind kind = initial(i)->fact.kind;
    if (kind == ValueKind::kUnknown || (kind == ValueKind::kOptional && result(i)->fact.kind != kind))
      return false;
  }
  return true;
}

bool Rounds::HasPlainCounter() const {
  return HoldsOne(*body.inputs[0], DType::kInt64) && HoldsOne(*body.inputs[1], DType::kBool);
}

std::array<Tensor, 2> Rounds::CounterAt(int64_t round) const {
  return {Tensor::FromInts(DType::kInt64, *body.inputs[0]->fact.StaticShape(), Ints{round}),
          Tensor::FromInts(DType::kBool, *body.inputs[1]->fact.StaticShape(), Ints{1})};
}

void Rounds::Drop(Rewriter& r, size_t i) {
  DropGraphOutput(r, body, first_result + i);
  CloseUpOutputs(node, i);
  if (i >= carried) return DropEntries(r, {"scan_output_axes", "scan_output_directions"}, i - carried);
  DropOperand(r, first_input + i);
  --carried;
}

void Rounds::DropOperand(Rewriter& r, size_t i) const {
  body.inputs.erase(body.inputs.begin() + i);
  for (size_t k = i; k <= body.inputs.size(); ++k) r.Rewire(node, k, node.input(k + 1));
  // The limit and the condition keep their places even where they are omitted.
  if (!is_scan()) node.SetInput(1, node.input(1));
}

void Rounds::DropEntries(Rewriter& r, ListOf<std::string_view> attributes, size_t i) const {
  std::vector<Attribute> kept;
  for (Attribute attribute : node.attributes) {
    if (std::ranges::count(attributes, attribute.name) > 0 && i < attribute.ints.size()) {
      Ints list(attribute.ints.begin(), attribute.ints.end());
      list.erase(list.begin() + i);
      if (list.empty()) continue;
      attribute.ints = r.model().arena.SaveArray<int64_t>(list);
    }
    kept.push_back(attribute);
  }
  node.attributes = r.model().arena.SaveArray<Attribute>(kept);
}

}  // namespace onnxfold::control
