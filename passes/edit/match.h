// The questions that rules ask of a graph. None of them hands out a pinned or an invalid node.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ir/graph.h"
#include "passes/edit/list_of.h"

namespace onnxfold {

// A rule gives up on a value with more uses than this where it would have to look at each.
inline constexpr size_t kFewUses = 8;

bool IsAnyOf(const Node& node, ListOf<std::string_view> ops);
// Whether it is a view between known shapes.
bool IsView(const Node* node);
// Whether the value is computed from dims and constants alone.
bool IsShapeArithmetic(const Value* value);
// The operands of a binary node in both orders.
inline std::array<std::pair<Value*, Value*>, 2> EitherOrder(const Node& node) {
  return {{{node.input(0), node.input(1)}, {node.input(1), node.input(0)}}};
}

// The node whose first output is `value`, if its kernel has checked it, or null. It may be in an outer graph.
Node* AnyProducerOf(const Value* value);
// The same without that check, for a rule that takes unchecked nodes.
Node* UncheckedProducerOf(const Value* value);
// A checked one of ONNX's op `op`.
Node* ProducerOf(const Value* value, std::string_view op);
// The same, if that node would die with its one use: `value` has no other, and lives in the user's graph.
Node* PrivateProducerOf(const Value* value, std::string_view op);
// Whether `value` is not pinned and has just one use, in its own graph.
bool HasOneUse(const Value* value);
// That use's node, unless it is the sink. Null otherwise.
Node* SoleUserOf(const Value* value);

// Rules never see a node that has an attribute of the wrong type, or one that refers to a caller's.
int64_t IntOf(const Node& node, std::string_view attribute, int64_t otherwise);
float FloatOf(const Node& node, std::string_view attribute, float otherwise);
std::string_view StringOf(const Node& node, std::string_view attribute, std::string_view otherwise = {});
// A list from the attribute if the node has it, and else from the input. Empty if it is absent, and
// no value if it is there but not constant.
std::optional<Ints> IntsOf(const Node& node, std::string_view attribute, int input = -1);
// The axis counted from the front, if it is in range.
std::optional<int> AxisIn(int64_t axis, int rank);

// The one number that every element of `value` is, if it is a numeric constant or a splat and a double
// holds that number exactly. -0 keeps its sign.
std::optional<double> UniformNumber(const Value* value);
// Whether broadcasting `operand` against `shape` is proven to give `shape`.
bool BroadcastsInto(std::span<const Expr> operand, std::span<const Expr> shape);

// For messages: the node's name, or that of its first output.
std::string_view NameOf(const Node& node);

// A constant up to this many bytes is copied for each graph output that it fills.
inline constexpr int64_t kLargestCopiedConstant = 1024;
// Whether an Identity only fills a graph output, whose name its input cannot take.
bool IsNeededAsOutput(const Node& identity);
// Whether `value` is a graph output of a kind that this opset's Identity does not take. Another value
// might need an Identity to fill that output, so none may replace it.
bool IsIrreplaceableOutput(const Value* value);

}  // namespace onnxfold
