// Whether a block may become an Attention node, and what that would save.
#pragma once

#include <optional>
#include <string>

#include "passes/rules/attention/block.h"
#include "passes/rules/attention/heads.h"

namespace onnxfold::attention {

inline constexpr int64_t kAttentionOpset = 23;

struct Fusion {
  int SavedNodes(const Block& block) const { return block.NodeCount() - 1 - heads.cost() / kNodeCost; }

  std::string obstacle;  // If there is one, the rest means nothing.
  HeadPlan heads;
  Exprs scores;  // As batch, heads, queries and keys.
  double scale = 1;
  double soft_cap = 0;
};

Fusion PlanFusion(const Rewriter& rewriter, const Block& block);
// What --fuse-attention would assume of the block, or empty if the fusion is proven.
std::string DoubtAbout(ExprPool& pool, const Block& block);
bool FuseAttention(Rewriter& rewriter, Node& softmax);

// The Concat that appends new keys or values to a cache, or null.
const Node* CacheConcatOf(const Value* present);
// Whether the dim is proven not to be 0, or is assumed not to be from here on.
bool IsOrIsAssumedPositive(Rewriter& rewriter, Expr dim);

}  // namespace onnxfold::attention
