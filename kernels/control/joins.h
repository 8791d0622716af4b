// What holds for a value that may come from several places: branches, rounds or a sequence's members.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/op/op_context.h"

namespace onnxfold::control {

// The members of a longer sequence are not followed one by one.
inline constexpr int64_t kMaxItems = 512;

// What is true of both. With `condition`, a dim or an element is a's where it holds, and else b's.
Fact Join(const Fact& a, const Fact& b, Expr condition = Expr::Unknown());
// A sequence of exactly these members.
Fact SequenceOf(std::vector<Fact> items, DType type);
// A sequence of any length, whose members all fit `member`.
Fact SequenceOfAny(const Fact& member);
// What is true of every member of a sequence.
Fact MemberOf(const Fact& sequence);
// A constant tensor, or a sequence or an optional of such.
bool IsFullyKnown(const Fact& fact);

// The facts of a subgraph's outputs, without the subgraph's own symbols. `inputs` hold on every run.
absl::StatusOr<std::vector<Fact>> EnterBody(OpContext& c, Graph& body, std::span<const Fact> inputs);
// The same for one run or for a guess, which leaves the subgraph as it is.
absl::StatusOr<std::vector<Fact>> TryBody(OpContext& c, const Graph& body, std::span<const Fact> inputs);

// Constants joined along `axis`, which is first added to each if `new_axis`. Null if that is declined.
Tensor JoinConstants(OpContext& c, std::vector<Tensor> parts, int axis, bool new_axis);

void RegisterBranchesAndLoops(Registry& registry);
void RegisterSequences(Registry& registry);

}  // namespace onnxfold::control
