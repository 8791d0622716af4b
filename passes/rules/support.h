// The matchers and builders that clean-up rules share, on top of passes/edit/match.h.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {

// A rule gives up on a value with more uses than this where it would have to look at each.
inline constexpr size_t kFewUses = 8;

std::vector<OpName> ViewOps();
// The elementwise ops whose operands all broadcast against each other.
std::vector<OpName> BroadcastingOps();
bool IsAnyOf(const Node& node, ListOf<std::string_view> ops);

// Whether the value is computed from dims and constants alone.
bool IsShapeArithmetic(const Value* value);
// The node whose first output is `value`, or null if there is none or it is pinned.
Node* AnyProducerOf(const Value* value);
// Whether it is a Reshape, Flatten, Squeeze or Unsqueeze between known shapes.
bool IsView(const Node* node);
// Whether it is one of ONNX's pointwise ops, and no part of a quantisation scheme.
bool IsElementwise(const Rewriter& rewriter, const Node& node);
// Whether the node's result may change by more than is allowed, if its operands broadcast in another way.
// ONNX Runtime has other code for a single operand: Pow multiplies where it would go by way of double, and
// Min and Max choose the other zero.
bool DependsOnBroadcasting(const Rewriter& rewriter, const Node& node);
// The same, if its elements move. An approximation differs between a vector loop and that loop's tail.
bool DependsOnPosition(const Rewriter& rewriter, const Node& node);
// The operands of a binary node in both orders.
inline std::array<std::pair<Value*, Value*>, 2> EitherOrder(const Node& node) {
  return {{{node.input(0), node.input(1)}, {node.input(1), node.input(0)}}};
}

// Runtimes find a quantised op by the DequantizeLinear and QuantizeLinear right next to it.
bool IsDequantized(const Value* value);
bool FeedsQuantize(const Value* value);
// Whether a user rounds or compares the value, which would turn a change in its last bit into a jump.
bool FeedsStep(const Value* value);

// Whether some number or text in an operand would make the node fail: an integer Div or Mod whose divisor
// may hold a 0, or a Cast from a string.
bool MayFailOnAnElement(const Node& node);

// These are false where a rank is not known.
bool IsNeverEmpty(const Value* value);
bool SameShape(const Value* a, const Value* b);
bool HasRank(const Value* value, int rank);
bool HasOneElement(const Value* value);
Exprs BroadcastDims(std::span<const Expr> a, std::span<const Expr> b);
// `dims` after as many ones as make it that long.
Exprs WithRank(std::span<const Expr> dims, int rank);
// Whether the result of a broadcasting node is proven to have the shape of its operand `i`.
bool HasShapeOfOperand(const Node& node, size_t i);

// A Transpose's permutation, if it is a valid one.
std::optional<Ints> PermutationOf(const Node& transpose);
// A Reduce op's axes, sorted and not negative, with all of them spelled out where it names none.
std::optional<Ints> ReducedAxesOf(const Node& reduce);

// float and float16: runtimes that have an op at all have it for these.
inline bool IsCommonFloat(DType type) { return type == DType::kFloat || type == DType::kFloat16; }
// Bool, and the integers and floats of at least a byte, without the 8-bit floats.
bool IsPlainType(DType type);
// The number that a value with one element holds.
std::optional<double> ScalarOf(const Value* value);
// Whether a constant of that type, perhaps written with few digits, stands for `wanted`.
bool IsAbout(double number, double wanted, DType type);
// Whether adding the two numbers in turn is much the same as adding their sum. A tiny second one guards
// against 0, as in (x - 1) + 1e-10, and two large ones that cancel round x to a whole number.
bool AddendsMerge(double first, double second);
// For float tensors.
std::vector<double> ReadReals(const Tensor& tensor);
Tensor RealTensor(DType type, std::span<const int64_t> dims, std::span<const double> values);
double LargestMagnitude(std::span<const double> values);

// A new node that takes the place of `node`, with its op, name and attributes, but for `changed`.
Node* EmitLike(Rewriter& rewriter, const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed = {});
// Gives `value`, if it is the result of a new node, the name and the metadata of `node`.
Value* NamedAfter(const Node& node, Value* value);
// Replaces the node's first output. Returns true, for a rule to pass on.
bool ReplaceResult(Rewriter& rewriter, Node& node, Value* value);

}  // namespace onnxfold
