// All that a kernel sees of a node. A kernel sets its outputs' shapes, asks whether to evaluate, and
// only then reads and writes elements:
//
//   Outcome Reverse(OpContext& c) {
//     c.SetShape(0, c.in(0).dtype, c.in(0).dims);
//     if (!c.Evaluate(c.Count(0))) return Done();
//     std::ranges::reverse_copy(c.Read<double>(0), c.Write<double>(0).begin());
//     return Done();
//   }
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/model.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "kernels/op/call.h"
#include "kernels/op/outcome.h"
#include "kernels/op/registry.h"

namespace onnxfold {

class Evaluator;

// A list that an op takes as an attribute in old opsets, and as an input in new ones.
template <typename List>
struct ListOperand {
  bool present = false;
  bool known = false;  // `values` has one entry for each of the list's.
  List values;
};

class OpContext {
 public:
  // `evaluator` is null when the kernel runs as a recipe: then all inputs are constants, and no
  // symbol may be made.
  OpContext(const Call& call, const OpDef& definition, const FoldOptions& options, Evaluator* evaluator,
            Inference& result);

  const OpType& op() const { return *call_.op; }
  int64_t opset() const { return call_.op->version; }
  const FoldOptions& options() const { return options_; }
  const Call& call() const { return call_; }
  Evaluator& evaluator() const { return *evaluator_; }
  bool is_recipe() const { return evaluator_ == nullptr; }
  ExprPool& exprs() const;
  // Keeps text for as long as the model lives, for string results. Not in a recipe.
  std::string_view Save(std::string_view text) const;

  // Inputs. Without kAnyInput, each one that is there is a tensor of known type and rank, and none of
  // its dims is Unknown. One that is omitted has an empty fact.
  int input_count() const { return static_cast<int>(call_.inputs.size()); }
  bool has_input(int i) const { return i >= 0 && i < input_count() && call_.inputs[i] != nullptr; }
  const Fact& in(int i) const;

  // Attributes. One of the wrong type reads as absent, and ends the run once the kernel returns.
  const Attribute* Find(std::string_view name, AttributeType type);
  bool HasAttribute(std::string_view name) const { return FindAttribute(call_.attributes, name) != nullptr; }
  int64_t Int(std::string_view name, int64_t otherwise);
  float Float(std::string_view name, float otherwise);
  std::string_view String(std::string_view name, std::string_view otherwise = {});
  std::span<const int64_t> IntList(std::string_view name);
  std::span<const float> FloatList(std::string_view name);
  std::span<const std::string_view> StringList(std::string_view name);
  Tensor TensorAttribute(std::string_view name);
  Graph* Subgraph(std::string_view name);

  // From the attribute `name` if the node has it, and else from the input.
  ListOperand<Ints> IntOperand(int input, std::string_view name = {});
  // Known as soon as its length is. Then single entries may still be Unknown.
  ListOperand<Exprs> ExprOperand(int input, std::string_view name = {});
  // The one element of an integer or bool input, or Unknown.
  Expr IntScalar(int input) const;
  // The one element of a numeric constant.
  std::optional<double> RealScalar(int input) const;

  // These count negative axes from the end, and are invalid for one that is out of range or repeated.
  absl::StatusOr<int> Axis(int64_t axis, int rank);
  absl::StatusOr<Ints> Axes(std::span<const int64_t> axes, int rank);

  // What every runtime demands of a node, and fails without. Each is invalid if the opposite is proven,
  // and otherwise *becomes a fact* that later rewrites rely on. `what` names the things compared.
  Outcome RequireEqual(Expr a, Expr b, std::string_view what);
  Outcome RequireLe(Expr a, Expr b, std::string_view what);
  Outcome RequireRank(int input, int least, int most);
  Outcome RequireRank(int input, int rank) { return RequireRank(input, rank, rank); }
  // Multidirectional broadcasting, with the facts that it proves.
  absl::StatusOr<Exprs> BroadcastShapes(std::span<const Expr> a, std::span<const Expr> b);

  // Without `operands`, the diagnostic lists the inputs' types and shapes.
  Outcome Invalid(std::string rule, std::string check = {}, std::vector<Diagnostic::Field> operands = {});
  // Invalid, and no runtime accepts it, so a branch that holds the node is never taken.
  Outcome Fails(std::string rule);
  // Given that operand as a constant, ONNX's inference would find another shape than runtimes make.
  void DisputeInput(int input) { result_.disputed_input = static_cast<int8_t>(input); }
  // ONNX's inference finds another shape than runtimes make, and passes it on to the nodes behind.
  void DisputeShape() { result_.disputed_shape = true; }
  // For an op that is random only with some operands.
  void MarkRandom() { result_.random = true; }
  // For a node that is fine, but whose value is withheld. The kernel goes on to return Done.
  void Withhold(Obstacle obstacle) { result_.obstacle = obstacle; }

  // Outputs. One that the node omits may be set and written like the others, and is dropped.
  int output_count() const { return call_.output_count; }
  bool has_output(int i) const { return call_.HasOutput(i); }
  Fact& out(int i);
  // A dim that is Unknown becomes a symbol of its own.
  Fact& SetShape(int i, DType type, Exprs dims);
  // The symbol for a size that depends on the data, for use in several places or in a Require.
  Expr DataDim(int output, int axis);
  // Sets the type, the shape and the contents.
  void SetConstant(int i, Tensor tensor) { out(i) = Fact::OfConstant(std::move(tensor)); }
  // The contents of a small integer or bool output whose shape is set. Unknown ones become symbols,
  // and all constants become a constant.
  void SetElements(int i, Exprs elements) { out(i).elements = std::move(elements); }
  // Every element of an output whose shape is set, perhaps symbolically, is that scalar.
  void SetSplat(int i, Tensor scalar) { out(i).splat = std::move(scalar); }

  // Whether every input that is there is a constant.
  bool InputsAreConstant() const;
  // Whether to compute the outputs now: the inputs are constant, and `work`, in scalar operations, and
  // the outputs' sizes fit the budgets. A size that depends on the data is left Unknown for this call,
  // and is then set, and checked with Fits, before Write.
  bool Evaluate(int64_t work);
  // For a loop that cannot fail from here on. Large outputs become recipes that run the kernel again,
  // and the answer is false.
  bool EvaluateOrDefer(int64_t work);
  // Whether that much memory may be taken, for an output or for scratch.
  bool Fits(int64_t bytes);

  // Of an input or an output whose shape is static, as all are once Evaluate has agreed.
  Ints Shape(int input) const { return *ToInts(in(input).dims); }
  Ints OutShape(int output) { return *ToInts(out(output).dims); }
  // Element counts, or INT64_MAX where the shape is not static: safe in an estimate of work.
  int64_t Count(int input) const;
  int64_t OutCount(int output);

  // A constant input's elements, converted to T. They stay valid until the kernel returns.
  template <typename T>
  std::span<const T> Read(int input) {
    return ReadAs(input, kDTypeOf<T>).template As<T>();
  }
  // Room for an output's elements, not initialised. They are rounded to its type on return, and the
  // node is invalid if a float does not fit an integer type.
  template <typename T>
  std::span<T> Write(int output) {
    return WriteAs(output, kDTypeOf<T>).template As<T>();
  }
  template <typename T>
  std::span<T> WriteZeros(int output) {
    const std::span<T> elements = Write<T>(output);
    std::ranges::fill(elements, T{});
    return elements;
  }
  // The same in the tensor's own type, laid out as ElementWidth describes.
  const std::byte* ReadRaw(int input);
  std::byte* WriteRaw(int output) { return WriteAs(output, out(output).dtype).data(); }

  // Runs the kernel, and turns what it wrote into constants.
  Outcome Run();

 private:
  struct Written {
    int output;
    DType type;
    Buffer buffer;
  };

  Bytes ReadAs(int input, DType type);
  Buffer WriteAs(int output, DType type);
  int touched_output_count() const { return output_count() + static_cast<int>(omitted_.size()); }
  bool MayComputeElements();
  bool Admit(int64_t work, ReadCost& cost, int64_t& output_bytes);
  void Defer(ReadCost cost);
  Outcome FreezeWritten();

  const Call& call_;
  const OpDef& definition_;
  const FoldOptions& options_;
  Evaluator* evaluator_;
  Inference& result_;
  Outcome malformed_;
  std::vector<Bytes> acquired_;
  std::vector<Written> written_;
  std::vector<std::unique_ptr<Fact>> omitted_;  // The outputs past the node's last.
  int64_t source_bytes_ = 0;                    // Of the constants that the inputs are made from.
};

}  // namespace onnxfold
