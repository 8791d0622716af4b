// Connected nodes that could each work on transposed values. Every value among them is needed as it is, or
// transposed, or in both forms, which takes a node. A least cut chooses the nodes that change over.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "passes/edit/rewriter.h"

namespace onnxfold {

class District {
 public:
  // The nodes around `seed`, in the rewriter's graph, that are no less exact than `weakest` when permuted.
  District(Rewriter& rewriter, Value* seed, Ints perm, Numerics weakest);

  // Chooses the nodes that move. False if no choice leaves fewer Transposes and views.
  bool Plan();
  // The weakest of theirs.
  Numerics numerics() const;
  // Whether one of them would magnify another's rounding.
  bool MovesStep() const;
  bool Propose();

 private:
  struct Member {
    Node* node;
    Numerics numerics;
    bool moves = false;
  };

  // A value that members make or read.
  struct Link {
    Value* value;
    Ints perm;
    Exprs moved_dims = {};
    // Its producer and its users: as items of the cut, or else as the sides that they are bound to.
    std::vector<int> items = {};
    // A Transpose or a view that makes it, and can as well make the other form.
    const Node* adapter = nullptr;
    // The Transposes, views and Shapes that can read either form.
    std::vector<Node*> readers = {};
    Value* moved = nullptr;
  };

  void Admit(Node* node);
  void AddLink(Value* value, const Ints& perm);
  void Describe(Link& link);
  bool IsAdapter(const Node* node, const Value* far_side, const Link& link) const;
  int ItemOf(const Node* node) const;
  bool IsOnSide(const Link& link, bool moves) const;

  Value* MovedOperand(Value* operand);
  Value* MovedForm(Link& link);
  bool MoveMember(const Node& node);
  bool MoveReader(Node& reader);

  Rewriter& rewriter_;
  Graph* graph_;
  Ints perm_;
  Numerics weakest_;
  std::vector<Member> members_;
  std::vector<Link> links_;
  absl::flat_hash_map<const Node*, int> items_;
  absl::flat_hash_map<const Value*, size_t> link_of_;
};

}  // namespace onnxfold
