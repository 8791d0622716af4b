// The nodes behind Expr, the pool that makes each of them once, and what is assumed about them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/algebra/memo.h"
#include "ir/arena.h"
#include "ir/expr.h"

namespace onnxfold {

class ExprPool;

// A canonical expression is a sum of coefficients times products of atoms, each sorted by `id`.
// Every kind but kSum and kProduct is an atom. kMin, kMax and kBroadcast have two operands.
enum class ExprKind : uint8_t {
  kSymbol,
  kIndex,   // The position along the axis `constant`, counted from the last, whose length is the operand.
  kOpaque,  // Equals its operand, which reasoning does not look into.
  kSum,
  kProduct,
  kFloorDiv,
  kMod,  // By a symbolic divisor. By a constant k, it is a - k * floordiv(a, k).
  kMin,
  kMax,
  kBroadcast,
  kSelect,
  kIsNonNegative,
  kIsZero,
};

// The `constant` of a kOpaque node.
enum OpaqueRole : uint8_t {
  kTooLarge,
  kDataAsSize,  // The operand is a leaf that has data, and this is the same number without that mark.
  kQuotient,    // The operand is x / k, and x has been replaced by a multiple of this.
};

struct Term {
  int64_t coefficient;  // 1 outside a sum.
  Expr factor;

  friend bool operator==(const Term&, const Term&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Term& term) {
    return H::combine(std::move(state), term.coefficient, term.factor);
  }
};

struct ExprNode {
  Expr operand(size_t i) const { return terms[i].factor; }
  bool is_leaf() const { return kind <= ExprKind::kOpaque; }
  bool is_atom() const { return kind != ExprKind::kSum && kind != ExprKind::kProduct; }

  ExprPool* pool = nullptr;
  ExprKind kind = ExprKind::kSymbol;
  bool has_index = false;
  bool has_data = false;       // It depends on a tensor's elements, so arithmetic on it may wrap.
  uint8_t overflows = 0;       // How often, one on top of the other, its parts were too large.
  uint16_t scope = 0;          // The deepest subgraph nesting that one of its symbols belongs to.
  uint32_t id = 0;             // In order of creation.
  uint32_t newest_symbol = 0;  // The largest id among its symbols.
  uint32_t weight = 1;         // Its size as a tree.
  int64_t constant = 0;
  std::span<const Term> terms;
  std::string_view name;  // Of a symbol, if it has one.
  size_t hash = 0;

  mutable Interval assumed;
  mutable Expr replacement;  // Unknown, or what it is assumed to equal.
  mutable Expr as_size;      // If it has data: its form under AsDim, once that was asked for.
  // Caches, good for one epoch of the pool.
  mutable Interval range;
  mutable Expr resolved;
  mutable uint32_t range_epoch = 0;
  mutable uint32_t resolved_epoch = 0;
};

class ExprPool {
  struct NodeHash {
    size_t operator()(const ExprNode* node) const { return node->hash; }
  };
  struct NodeEqual {
    bool operator()(const ExprNode* a, const ExprNode* b) const;
  };
  using Nodes = absl::flat_hash_set<const ExprNode*, NodeHash, NodeEqual>;
  using Relations = absl::flat_hash_map<const ExprNode*, absl::InlinedVector<Expr, 2>>;

 public:
  // The expressions that exist, and what is assumed about them.
  struct State {
    Nodes nodes;
    Relations relations;
    std::vector<const ExprNode*> constrained;
    std::vector<ExprNode> first_nodes;
  };

  // Larger expressions become opaque, which bounds the cost of every operation on them.
  static constexpr size_t kMaxTerms = 32;
  static constexpr uint32_t kMaxWeight = 160;
  // Arithmetic that has passed those limits this often is not worth following any further.
  static constexpr uint8_t kMaxOverflows = 32;

  // A size: zero or more.
  Expr NewDim(std::string_view name = {});
  // An element of a tensor.
  Expr NewData(Interval range);
  Expr Index(int axis_from_end, Expr length);
  // `e` where it serves as a size, and so is free of the wrapping that data arithmetic may do.
  Expr AsDim(Expr e);

  // Each records a fact that holds on every successful run of the current scope, and returns false
  // if it contradicts what is known.
  bool Assume(Expr condition);
  bool AssumeEqual(Expr a, Expr b);
  bool AssumeLe(Expr a, Expr b);

  // The nodes that were given bounds or a replacement, in order of time. One may be there several times.
  std::span<const ExprNode* const> constrained() const { return constrained_; }
  // Called once. Exchange takes this state, or one that it has returned. An expression of another state
  // stays true, but is not known to equal its like.
  State CaptureStart();
  State Exchange(State state);

  // Grows with each fact that is new.
  uint32_t epoch() const { return epoch_; }
  // Symbols made from now on have at least this id.
  uint32_t next_id() const { return next_id_; }
  // New symbols belong to this nesting depth, and assumptions change nothing that is outside it.
  int scope() const { return scope_; }
  void set_scope(int scope) { scope_ = scope; }

  // For ir/algebra, which passes operands that are already canonical.
  Expr Intern(ExprKind kind, int64_t constant, std::span<const Term> terms);
  const ExprNode* Find(ExprKind kind, int64_t constant, std::span<const Term> terms) const;
  Expr Opaque(Expr e, OpaqueRole role = kTooLarge);
  // Sums that are assumed not to be negative, and have a term in `factor`.
  std::span<const Expr> RelationsOf(const ExprNode& factor) const;
  // What `compute` gave for the same question under the same facts, if that is still at hand. One of the
  // operands is a node.
  template <typename Compute>
  static Expr Remembered(Memo::Question question, Expr a, Expr b, Compute compute) {
    const auto key = [](Expr e) {
      return e.node() != nullptr ? e.node()->id : ~static_cast<uint64_t>(e.value());
    };
    ExprPool& pool = *(a.node() != nullptr ? a : b).node()->pool;
    return pool.memo_.Ask(question, a, key(a), b, key(b), pool.epoch_, compute);
  }
  bool has_relations() const { return !relations_.empty(); }

 private:
  friend class Assumer;
  friend Expr Resolve(Expr e);

  ExprNode* NewNode(const ExprNode& contents);
  ExprNode* NewSymbol(Interval range);
  void NoteNewFact(const ExprNode& about) {
    ++epoch_;
    constrained_.push_back(&about);
  }

  Arena arena_;
  Nodes nodes_;
  Relations relations_;
  std::vector<const ExprNode*> constrained_;
  std::vector<ExprNode*> first_nodes_;  // Made before CaptureStart, so every state shares them.
  bool has_started_ = false;
  Memo memo_;
  int resolve_depth_ = 0;
  uint32_t next_id_ = 1;
  uint32_t epoch_ = 1;
  int scope_ = 0;
};

inline const ExprNode* NodeOfKind(Expr e, ExprKind kind) {
  const ExprNode* node = e.node();
  return node != nullptr && node->kind == kind ? node : nullptr;
}
inline bool HasIndex(Expr e) { return e.node() != nullptr && e.node()->has_index; }
inline bool IsOvergrown(Expr e) {
  return e.node() != nullptr && e.node()->overflows >= ExprPool::kMaxOverflows;
}
inline bool HasData(Expr e) { return e.node() != nullptr && e.node()->has_data; }

}  // namespace onnxfold
