// One application of an operator to facts, the limits that it is under, and its result.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/diagnostic.h"
#include "ir/graph.h"
#include "kernels/op/outcome.h"

namespace onnxfold {

struct FoldOptions {
  static constexpr int64_t kUnlimited = kInt64Max;
  static constexpr int64_t kDefaultGrowth = 1 << 20;

  // Whether the user has asked for nothing that makes a model much larger.
  bool keeps_size() const { return max_growth <= kDefaultGrowth && !fold_dequantize; }

  int64_t max_growth = kDefaultGrowth;
  bool exact = false;
  bool fold_dequantize = false;
  int threads = 1;
  bool fold_quantize = false;
};

// How a control-flow op reaches the graph around it, and the graphs inside it.
class Scope {
 public:
  virtual ~Scope() = default;

  // Of a value that is visible here.
  virtual const Fact& FactOf(const Value& value) const = 0;
  // The facts of a subgraph's outputs, one for each. The subgraph may be simplified in place on the
  // strength of `inputs`, so they must hold on *every* run of it: to try a guess, or to run one round,
  // use Interpret. The results may hold symbols of a deeper scope, which must not leave the node.
  virtual absl::StatusOr<std::vector<Fact>> Enter(Graph& subgraph, std::span<const Fact> inputs) = 0;
};

struct Call {
  bool HasOutput(int i) const { return i < output_count && (node == nullptr || node->output(i) != nullptr); }

  const OpType* op = nullptr;
  std::span<const Attribute> attributes;  // With references bound, and alive as long as the model.
  std::span<const Fact* const> inputs;    // Null where omitted.
  int output_count = 1;
  const Node* node = nullptr;  // Null for a computation that is in no graph.
  Scope* scope = nullptr;
  // The node's outputs hold what was known before, whose symbols are used again.
  bool in_place = false;
  // The node runs whenever its graph does, so what it requires is a fact.
  bool harvest = false;
};

// Why a node whose inputs are constant has no constant value.
enum class Obstacle : uint8_t { kNone, kSize, kWork, kExact, kQuantized, kNoKernel };

struct Inference {
  Outcome outcome;
  // One for each of the call's outputs. Every dim of a ranked tensor is known, if only as a symbol.
  absl::InlinedVector<Fact, 1> outputs;
  std::unique_ptr<Diagnostic> diagnostic;  // When the outcome is invalid.
  Obstacle obstacle = Obstacle::kNone;
  bool random = false;          // Two such nodes with equal inputs may differ. Unknown ops count as that.
  int8_t disputed_input = -1;   // See OpContext::DisputeInput.
  bool disputed_shape = false;  // See OpContext::DisputeShape.
  bool fails = false;           // It is invalid in a way that no runtime accepts.
  bool defined = false;         // A kernel, a function or ONNX's schema knows the op.
  bool checked = false;         // A kernel ran, or the op has no axes that one would have checked.
};

}  // namespace onnxfold
