// Spells a node in other ops, in the forms of the opset at hand. Steps and lowerings are written over it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"

namespace onnxfold::opsets {

// Why a node cannot be spelled, as a clause about it: "its axes are not constant".
template <typename... Pieces>
absl::Status Cannot(const Pieces&... pieces) {
  return absl::UnimplementedError(Cat(pieces...));
}
absl::StatusOr<int> RankOf(const Value* value);
// Counted from the front of `rank` axes.
absl::StatusOr<int> AxisOf(int64_t axis, int rank);
// The attribute if the node has it, and else the input. Empty if it has neither.
absl::StatusOr<Ints> ConstantList(const Node& node, std::string_view name, int input = -1);
// The numbers from `begin` up to `end`.
Ints Span(int64_t begin, int64_t end);

// All that it makes is a draft until Commit. A *size* is an int64 vector of one element.
class Speller {
 public:
  Speller(Rewriter& rewriter, Node& node) : r_(rewriter), node_(node) { r_.SetPosition(&node); }

  Rewriter& rewriter() const { return r_; }
  int64_t opset() const { return r_.opset(); }

  // A small result that is known comes back as a constant.
  Value* operator()(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes = {});
  // The node once more on other inputs, without the attributes that the opset at hand lacks.
  Node* Again(ListOf<Value*> inputs, ListOf<Attribute> changed = {});

  // Scalars.
  Value* Number(double number, DType type);
  Value* Like(double number, const Value* other) { return Number(number, other->fact.dtype); }
  Value* Int(int64_t number) { return r_.Constant(Tensor::FromInts(DType::kInt64, {}, Ints{number})); }
  Value* Fill(double number, DType type, Value* shape);

  Value* List(ListOf<int64_t> numbers) { return r_.IntVector(numbers); }
  Value* Dims(Value* x, int begin, int end);
  Value* Dim(Value* x, int axis) { return Dims(x, axis, axis + 1); }
  Value* Count(Value* x, int begin, int end);  // The product of those dims.
  Value* Concat(ListOf<Value*> parts, int64_t axis = 0);
  // 0, 1, 2 and so on below a size, with `trailing` axes of 1 behind.
  Value* Iota(Value* size, int trailing = 0);

  Value* Cast(Value* x, DType type);
  Value* Where(Value* condition, Value* if_true, Value* if_false);
  // A 0 in `shape` is a dim of 0, and it has no -1.
  Value* Reshape(Value* x, Value* shape);
  Value* Transpose(Value* x, ListOf<int64_t> permutation);
  Value* SwapAxes(Value* x, int a, int b);
  Value* Unsqueeze(Value* x, ListOf<int64_t> axes);
  Value* Squeeze(Value* x, ListOf<int64_t> axes);
  Value* Reduce(std::string_view op, Value* x, ListOf<int64_t> axes, bool keep_dims = true);
  Value* Gather(Value* x, Value* indices, int64_t axis = 0);
  // Between two sizes. It needs opset 10.
  Value* Slice(Value* x, int64_t axis, Value* start, Value* end, int64_t step = 1);

  // The spelling is right only if none of these dims, which may not be known, is 0. That is recorded, unless
  // it is proven.
  void AssumeNoZero(const std::optional<Exprs>& dims);
  void Warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  // One value for each of the node's outputs. Those that nothing reads may be null or left out.
  absl::Status ReplaceAll(ListOf<Value*> values);
  absl::Status Replace(Value* value) { return ReplaceAll({value}); }
  bool has_replaced() const { return has_replaced_; }
  // Makes the edit if `proposed` is ok and the commit's checks of validity pass, and else takes it back.
  absl::Status Commit(absl::Status proposed);

 private:
  Rewriter& r_;
  Node& node_;
  bool has_replaced_ = false;
  std::vector<std::string> assumptions_;
  std::vector<std::string> warnings_;
};

}  // namespace onnxfold::opsets
