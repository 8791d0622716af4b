#include "passes/driver/store_policy.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "passes/commit/growth.h"

namespace onnxfold {
namespace {

// These bound the cost of one decision.
constexpr int64_t kLongestChain = 64;
constexpr size_t kMostSiblings = 64;

// About what a node takes in the file.
constexpr int64_t kNodeBytes = 32;
// A smaller constant is an operand, and may be copied.
constexpr int64_t kSmallestWeight = 4 << 10;
// As from bytes to floats.
constexpr int64_t kOrdinaryWidening = 4;

// As the Slices that cut a fused weight into its parts: it goes once they all have folded.
bool IsSharedOutAmongSiblings(const Value& weight, const Node& reader) {
  return weight.uses.size() <= kMostSiblings && std::ranges::all_of(weight.uses, [&](const Use& use) {
           return use.node->op == reader.op && !use.node->pinned &&
                  std::ranges::all_of(use.node->inputs(), [](const Value* input) {
                    return input == nullptr || input->fact.constant;
                  });
         });
}

bool Rearranges(const Node& node) {
  const Value* input = node.input(0);
  const Value* output = node.output();
  return input != nullptr && output != nullptr && IsFloat(input->fact.dtype) && !input->fact.splat &&
         input->fact.StaticCount() == output->fact.StaticCount();
}

// The constants that folding a node leaves without a use.
struct Freed {
  int64_t bytes = 0;
  int64_t nodes = 0;       // That only computed them.
  int64_t kept_bytes = 0;  // Of the constants that they read, and that stay.
};

Freed WhatIsFreed(const Node& reader) {
  Freed freed;
  absl::flat_hash_map<const Value*, size_t> lost;
  std::vector<const Value*> stored;
  absl::InlinedVector<const Value*, 8> pending(reader.inputs().begin(), reader.inputs().end());
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr || !value->fact.constant) continue;
    const size_t losses = ++lost[value];
    const Node* producer = value->producer;
    if (losses == 1) stored.push_back(value);
    if (producer == nullptr || losses != value->uses.size() || value->pinned) continue;
    if (producer->outputs().size() == 1 && freed.nodes < kLongestChain) {
      ++freed.nodes;
      pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
    }
  }
  for (const Value* value : stored) {
    const bool dies = lost[value] >= value->uses.size() && !value->pinned;
    if (value->producer != nullptr) {
      if (!dies) freed.kept_bytes += value->fact.constant.cost().source_bytes;
      continue;
    }
    const int64_t bytes = value->fact.constant.file_bytes();
    if (dies) {
      freed.bytes += bytes;
    } else if (!value->pinned && IsSharedOutAmongSiblings(*value, reader)) {
      freed.bytes += bytes / std::ssize(value->uses);
      freed.kept_bytes += bytes;
    } else {
      freed.kept_bytes += bytes;
    }
  }
  return freed;
}

}  // namespace

bool WidensWeight(const Node& node) {
  constexpr int64_t kHarmlessWidening = 1 << 10;
  const Value* value = node.output();
  if (value == nullptr || !value->fact.constant || value->fact.splat) return false;
  const Tensor& result = value->fact.constant;
  if (result.file_bytes() <= kHarmlessWidening || !IsFloat(result.dtype())) return false;
  const auto count_of = [](const Value* input) { return input != nullptr ? input->fact.StaticCount() : -1; };
  for (int steps = 0; steps < kLongestChain && value->producer != nullptr; ++steps) {
    const std::span<Value* const> inputs = value->producer->inputs();
    if (inputs.empty() || count_of(value = *std::ranges::max_element(inputs, {}, count_of)) < 0) return false;
  }
  // A mask of bools is no weight.
  const int width = BitWidth(value->fact.dtype);
  const int64_t widening = (BitWidth(result.dtype()) - width) * std::min(result.count(), count_of(value)) / 8;
  return value->is_constant() && value->fact.dtype != DType::kBool && width <= 16 &&
         widening > kHarmlessWidening;
}

bool IsWorthStoring(const Node& node, int64_t bytes, const FoldOptions& options) {
  if (options.keeps_size() && WidensWeight(node)) return false;
  const int64_t harmless = std::min(options.max_growth, kModestGrowth) + kNodeBytes;
  if (bytes <= std::min(harmless, kSmallestWeight) || options.max_growth == FoldOptions::kUnlimited)
    return true;

  const Freed freed = WhatIsFreed(node);
  const int64_t growth = bytes - freed.bytes;
  if (growth > kSmallestWeight && freed.kept_bytes >= bytes && Rearranges(node)) return false;
  if (growth <= harmless) return true;
  if (growth > options.max_growth) return false;
  const bool copies_live_weight = freed.kept_bytes >= growth / kOrdinaryWidening;
  const bool is_splat = node.output() != nullptr && node.output()->fact.splat;
  const bool cheaply_expanded = freed.nodes < 2 && bytes / kOrdinaryWidening > freed.bytes;
  return !copies_live_weight && !is_splat && !cheaply_expanded;
}

}  // namespace onnxfold
