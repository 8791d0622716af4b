#include "passes/opsets/converter.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "passes/opsets/bodies.h"
#include "passes/opsets/lowerings/lowerings.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

// A sweep for each version, and a few more where a lowering's own nodes have to be respelled.
constexpr int kMostSweeps = 16 * kNewestOpset;

bool IsOnnxOp(const Node& node) {
  return node.op->domain.empty() && node.op->function == nullptr && node.op->version > 0;
}

void ImportOpset(Model& model, const Graph& root, int64_t version) {
  std::vector<Opset>& imports = root.function != nullptr ? root.function->opsets : model.opsets;
  bool has_it = false;
  for (Opset& import : imports) {
    if (!import.domain.empty() && import.domain != "ai.onnx") continue;
    import.version = version;
    has_it = true;
  }
  if (!has_it) imports.insert(imports.begin(), {.version = version});
}

void DropDefaultsThatGo(Rewriter& r, Node& node, const Signature& own, const Signature& next) {
  for (const Attribute& attribute : node.attributes) {
    const bool says_nothing = IsDefault(own, attribute) || attribute.name == "consumed_inputs";
    if (says_nothing && next.attribute(attribute.name) == nullptr) r.RemoveAttribute(node, attribute.name);
  }
}

}  // namespace

absl::Status Converter::MoveModel(int64_t opset) {
  Model& model = r_.model();
  for (const Function* function : model.functions) MoveRoot(*function->body, opset);
  InlineCallsLeadingTo(r_, [&](const Node& node) { return obstacles_.contains(&node); });
  MoveRoot(*model.graph, opset);
  const std::string list = obstacles_.empty() ? "" : ListObstacles(model, obstacles_);
  return list.empty() ? absl::OkStatus() : absl::InvalidArgumentError(list);
}

void Converter::MoveRoot(Graph& root, int64_t opset) {
  const auto distance = [&](const Node* node) { return std::abs(node->op->version - opset); };
  for (int sweep = 0;; ++sweep) {
    std::vector<Node*> farthest;
    root.ForEachNode([&](Node& node) {
      if (!IsOnnxOp(node) || node.op->version == opset || obstacles_.contains(&node)) return;
      if (!farthest.empty() && distance(&node) > distance(farthest[0])) farthest.clear();
      if (farthest.empty() || node.op->version == farthest[0]->op->version) farthest.push_back(&node);
    });
    if (farthest.empty()) break;
    const int64_t from = farthest[0]->op->version;
    for (Node* node : farthest) {
      if (sweep >= kMostSweeps || from > kNewestOpset) {
        obstacles_[node] = Cat("there is no way on from opset ", from);
      } else if (!node->is_erased()) {
        Cross(*node, from + (opset > from ? 1 : -1));
      }
    }
  }
  ImportOpset(r_.model(), root, opset);
}

void Converter::Cross(Node& node, int64_t to) {
  const OpType& next = *r_.model().OpAt(node.op->name, to);
  absl::Status status = Step(node, next);
  if (status.ok()) return;
  // What takes its place is left for the next sweep.
  ImportOpset(r_.model(), *node.graph(), node.op->version);
  if (const Signature* wanted = r_.evaluator().SignatureOf(next)) {
    Speller speller(r_, node);
    if (speller.Commit(WidenTypes(speller, node, next, *wanted)).ok()) return;
  }
  const absl::Status lowered = Lower(r_, node);
  if (!lowered.ok()) obstacles_[&node] = Cat((absl::IsNotFound(lowered) ? status : lowered).message());
}

// A kept node stays what it is in the new opset's form, if that takes no other node.
absl::Status Converter::Step(Node& node, const OpType& next) {
  const OpType* own = node.op;
  const bool pinned = std::exchange(node.pinned, false);
  absl::Status status = StepUnpinned(node, next);
  node.pinned = pinned;
  node.stale = true;
  if (!status.ok()) node.op = own;
  return status;
}

absl::Status Converter::StepUnpinned(Node& node, const OpType& next) {
  const OpType& op = *node.op;
  const Signature* own = r_.evaluator().SignatureOf(op);
  const Signature* wanted = r_.evaluator().SignatureOf(next);
  const bool is_same = own == nullptr ? wanted == nullptr : wanted != nullptr && own->since == wanted->since;
  const StepFunction step = is_same ? nullptr : FindStep(op.name, op.version, next.version);
  const Objection malformed = is_same || own == nullptr ? std::nullopt : SignatureFault(*own, node);
  if (is_same || (malformed && step == nullptr && wanted != nullptr)) {
    node.op = &next;
    return absl::OkStatus();
  }
  if (malformed) return Cannot(*malformed);
  const auto is_reference = [](const Attribute& attribute) { return !attribute.reference.empty(); };
  if ((step != nullptr && std::ranges::any_of(node.attributes, is_reference)) ||
      (own != nullptr && wanted != nullptr && MayLoseType(node, *own, *wanted))) {
    return Cannot("its form depends on the function's caller");
  }

  ImportOpset(r_.model(), *node.graph(), next.version);
  Speller speller(r_, node);
  absl::Status status = step != nullptr ? step(speller, node) : absl::OkStatus();
  if (status.ok() && !speller.has_replaced()) {
    if (node.op == &op) node.op = &next;
    if (own != nullptr && wanted != nullptr) DropDefaultsThatGo(r_, node, *own, *wanted);
    if (const Objection fault = OpsetFault(r_.evaluator(), node)) status = Cannot(*fault);
  }
  return speller.Commit(status);
}

// In a function, an operand may have any type that the model has.
bool Converter::MayLoseType(const Node& node, const Signature& own, const Signature& next) {
  if (node.graph()->function == nullptr) return false;
  if (types_in_use_.empty()) {
    std::set<DType> types = {DType::kFloat};
    for (const Graph* root : r_.model().RootGraphs()) {
      root->ForEachNode([&](const Node& user) {
        for (const Value* input : user.inputs()) {
          if (input != nullptr) types.insert(input->fact.dtype);
        }
      });
    }
    types_in_use_.assign(types.begin(), types.end());
  }
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i) == nullptr || node.input(i)->fact.dtype != DType::kUndefined) continue;
    const auto is_lost = [&](DType type) {
      return own.input(i)->allowed.Has(type) && !next.input(i)->allowed.Has(type);
    };
    if (next.input(i) != nullptr && std::ranges::any_of(types_in_use_, is_lost)) return true;
  }
  return false;
}

}  // namespace onnxfold::opsets
