// What the rules on If, Loop, Scan and SequenceMap share. The kernels have checked that a subgraph's inputs
// and outputs match its node's.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "passes/edit/rewriter.h"

namespace onnxfold::control {

inline Graph& SubgraphOf(const Node& node, std::string_view name) { return *node.attribute(name)->graphs[0]; }
inline bool IsWanted(const Value* value) {
  return value != nullptr && (!value->uses.empty() || value->pinned);
}
// Whether nothing in the node's subgraphs, or among its results, has to stay where it is.
bool MayDissolve(const Node& holder);
// Past the Identity that a subgraph needs to return a value that it did not make.
Value* SourceOf(Value* result);
void TryToReplace(Rewriter& r, Value* old, Value* value);
// Drops output `i` of a subgraph, or of a node. The later ones move up.
void DropGraphOutput(Rewriter& r, Graph& graph, size_t i);
void CloseUpOutputs(Node& node, size_t i);

// A Loop or a Scan. Its outputs are the `carried` values that go from round to round, and then the stacked
// ones.
struct Rounds {
  // No value for the batched Scan of opset 8, or if an operand is omitted.
  static std::optional<Rounds> Of(Node& node);

  bool is_scan() const { return first_input == 0; }
  // Of carried value `i`: as the node gets it, and as a round does.
  Value* initial(size_t i) const { return node.input(first_input + i); }
  Value* current(size_t i) const { return body.inputs[first_input + i]; }
  // What a round gives for output `i`.
  Value* result(size_t i) const { return body.output_values()[first_result + i]; }
  // Null for a Scan.
  Value* condition() const { return is_scan() ? nullptr : body.output_values()[0]; }
  // Entry `i` of one of a Scan's lists of axes and directions, which are 0 by default.
  int64_t Entry(std::string_view attribute, size_t i) const;

  // Whether the first round runs, as far as a Loop's condition goes.
  Truth Starts() const;
  // Whether each carried value keeps its kind: a Loop may take an optional and give back its element.
  bool KeepsKinds() const;
  // Whether the body takes a Loop's counter and condition as one int64 and one bool.
  bool HasPlainCounter() const;
  // The constants that the body takes for them in that round.
  std::array<Tensor, 2> CounterAt(int64_t round) const;

  // Drops output `i`, and if it is carried its operand too.
  void Drop(Rewriter& r, size_t i);
  // Drops operand `i` of the node and of its body.
  void DropOperand(Rewriter& r, size_t i) const;
  // Drops entry `i` of those lists of a Scan.
  void DropEntries(Rewriter& r, ListOf<std::string_view> attributes, size_t i) const;

  Node& node;
  Graph& body;
  size_t carried;
  size_t first_input;
  size_t first_result;
};

}  // namespace onnxfold::control
