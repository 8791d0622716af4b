// The order in which the driver visits nodes: each graph front to back, and back to the earliest node
// that an edit has touched.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace onnxfold {

class Worklist {
 public:
  // Starts a walk, inside those that have begun and not ended.
  void Begin(Graph& graph);
  // The first dirty node of the innermost walk, which is then clean. Null at the end.
  Node* Next();
  void End() { walks_.pop_back(); }

  // Has the node visited again, through the nodes that hold it.
  void Add(Node& node);

 private:
  struct Walk {
    Graph* graph;
    Node* cursor = nullptr;     // The last node that was passed.
    std::vector<Node*> behind;  // A heap, with the earliest on top.
  };

  std::vector<Walk> walks_;
};

}  // namespace onnxfold
