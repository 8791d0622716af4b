#include "ir/graph.h"

#include <algorithm>
#include <limits>

namespace onnxfold {
namespace {

// Appended nodes are far apart, and a run of insertions takes small steps between them.
constexpr uint64_t kAppendStep = uint64_t{1} << 32;
constexpr uint64_t kInsertStep = uint64_t{1} << 12;

}  // namespace

void Node::SetInput(size_t i, Value* value) {
  while (i >= inputs_.size()) {
    inputs_.push_back(nullptr);
    use_positions_.push_back(0);
  }
  if (Value* old = inputs_[i]) {
    const Use moved = old->uses.back();
    old->uses[use_positions_[i]] = moved;
    moved.node->use_positions_[moved.index] = use_positions_[i];
    old->uses.pop_back();
  }
  inputs_[i] = value;
  if (value != nullptr) {
    use_positions_[i] = value->uses.size();
    value->uses.push_back({this, static_cast<uint32_t>(i)});
  }
}

void Node::SetOutput(size_t i, Value* value) {
  while (i >= outputs_.size()) outputs_.push_back(nullptr);
  if (outputs_[i] != nullptr) outputs_[i]->producer = nullptr;
  outputs_[i] = value;
  if (value != nullptr) {
    value->producer = this;
    value->role = ValueRole::kResult;
    if (graph_ != nullptr) value->graph = graph_;
  }
}

void Node::TruncateInputs(size_t count) {
  while (inputs_.size() > count) {
    SetInput(inputs_.size() - 1, nullptr);
    inputs_.pop_back();
    use_positions_.pop_back();
  }
}

void Node::TruncateOutputs(size_t count) {
  while (outputs_.size() > count) {
    SetOutput(outputs_.size() - 1, nullptr);
    outputs_.pop_back();
  }
}

Graph::Graph() {
  sink_.op = &kSinkOp;
  sink_.graph_ = this;
  sink_.order_ = std::numeric_limits<uint64_t>::max();
}

void Graph::AddOutput(GraphOutput output, Value* value) {
  sink_.SetInput(outputs.size(), value);
  outputs.push_back(output);
}

// Spreads out the nodes from `position` on, just far enough that the cost stays amortised.
void Graph::MakeRoomBefore(Node* position) {
  const uint64_t base = position->previous_ != nullptr ? position->previous_->order_ : 0;
  uint64_t count = 1;
  Node* end = position;
  for (; end != &sink_ && (end->order_ - base) / (count + 1) < kInsertStep * count; end = end->next_) ++count;
  const uint64_t step = std::min((end->order_ - base) / (count + 1), kAppendStep);
  uint64_t order = base + step;
  for (Node* node = position; node != end; node = node->next_) node->order_ = order += step;
}

void Graph::InsertBefore(Node* position, Node* node) {
  Node* before = position->previous_;
  const uint64_t base = before != nullptr ? before->order_ : 0;
  if (position->order_ - base < 2) MakeRoomBefore(position);
  node->order_ =
      base + std::min((position->order_ - base) / 2, position == &sink_ ? kAppendStep : kInsertStep);
  node->graph_ = this;
  node->previous_ = before;
  node->next_ = position;
  position->previous_ = node;
  (before != nullptr ? before->next_ : first_) = node;
  for (Value* result : node->outputs_) {
    if (result != nullptr) result->graph = this;
  }
  node->ForEachSubgraph([&](Graph& subgraph) { subgraph.owner = node; });
}

void Graph::Unlink(Node* node) {
  (node->previous_ != nullptr ? node->previous_->next_ : first_) = node->next_;
  node->next_->previous_ = node->previous_;
}

void Graph::Erase(Node* node) {
  Unlink(node);
  node->erased_ = true;
  node->TruncateInputs(0);
  node->ForEachSubgraph([](Graph& subgraph) {
    subgraph.sink_.TruncateInputs(0);
    while (subgraph.first_ != &subgraph.sink_) subgraph.Erase(subgraph.first_);
  });
}

void Graph::ForEachNode(absl::FunctionRef<void(Node&)> visit) const {
  for (Node* node = first_; node != &sink_; node = node->next_) {
    if (node->erased_) continue;
    visit(*node);
    if (!node->erased_) node->ForEachSubgraph([&](Graph& subgraph) { subgraph.ForEachNode(visit); });
  }
}

void Graph::ForEachGraph(absl::FunctionRef<void(Graph&)> visit) {
  visit(*this);
  for (Node* node = first_; node != &sink_; node = node->next_) {
    node->ForEachSubgraph([&](Graph& subgraph) { subgraph.ForEachGraph(visit); });
  }
}

int Graph::depth() const {
  int depth = 0;
  for (const Graph* outer = parent(); outer != nullptr; outer = outer->parent()) ++depth;
  return depth;
}

int64_t Graph::OpsetVersion(std::string_view domain) const {
  // Where a domain is imported twice, ONNX binds to the highest version.
  int64_t version = 0;
  for (const Opset& opset : *opsets) {
    if (opset.domain == domain || (domain.empty() && opset.domain == "ai.onnx")) {
      version = std::max(version, opset.version);
    }
  }
  return version;
}

Node* AncestorIn(const Graph& graph, Node* node) {
  while (node != nullptr && node->graph() != &graph) node = node->graph()->owner;
  return node;
}

bool IsVisibleAt(const Value& value, const Node& node) {
  const Node* reader = AncestorIn(*value.graph, const_cast<Node*>(&node));
  if (reader == nullptr) return false;
  if (value.role != ValueRole::kResult) return true;
  return value.producer != nullptr && !value.producer->is_erased() && value.producer->IsBefore(*reader);
}

bool IsGraphOutput(const Value& value) {
  return std::ranges::any_of(value.uses, [](const Use& use) { return use.node->is_sink(); });
}

}  // namespace onnxfold
