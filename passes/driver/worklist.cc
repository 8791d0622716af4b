#include "passes/driver/worklist.h"

#include <algorithm>

namespace onnxfold {
namespace {

bool IsLater(const Node* a, const Node* b) { return b->IsBefore(*a); }

}  // namespace

void Worklist::Begin(Graph& graph) { walks_.push_back({.graph = &graph}); }

Node* Worklist::Next() {
  Walk& walk = walks_.back();
  while (walk.cursor != nullptr && (walk.cursor->is_erased() || walk.cursor->graph() != walk.graph)) {
    walk.cursor = walk.cursor->previous();
  }
  for (;;) {
    Node* node = nullptr;
    if (walk.behind.empty()) {
      node = walk.cursor != nullptr ? walk.cursor->next() : walk.graph->first();
      if (node->is_sink()) return nullptr;
      walk.cursor = node;
    } else {
      std::ranges::pop_heap(walk.behind, IsLater);
      node = walk.behind.back();
      walk.behind.pop_back();
    }
    if (node->dirty && !node->is_erased() && node->graph() == walk.graph) {
      node->dirty = false;
      return node;
    }
  }
}

void Worklist::Add(Node& node) {
  for (Node* holder = &node; holder != nullptr; holder = holder->graph()->owner) {
    if (holder->is_sink()) {
      // Its graph's results have changed, which the node that holds the graph reads.
      const bool walking = std::ranges::count(walks_, holder->graph(), &Walk::graph) > 0;
      if (walking) return;
      continue;
    }
    holder->dirty = true;
    // A subgraph is walked when its node's kernel enters it.
    holder->stale |= holder != &node;
    const auto walk = std::ranges::find(walks_, holder->graph(), &Walk::graph);
    if (walk == walks_.end()) continue;
    if (walk->cursor != nullptr && !walk->cursor->IsBefore(*holder)) {
      walk->behind.push_back(holder);
      std::ranges::push_heap(walk->behind, IsLater);
    }
    return;
  }
}

}  // namespace onnxfold
