#include "passes/opsets/speller.h"

#include <algorithm>
#include <numeric>

#include "ir/expr_pool.h"
#include "passes/edit/numbers.h"
#include "passes/pipeline/assumptions.h"

namespace onnxfold::opsets {
namespace {

constexpr int64_t kRangeSince = 11;
constexpr int64_t kAllowZeroSince = 14;
constexpr int64_t kLongestStoredIota = 1 << 16;

// A product is not 0 if none of its factors is.
void AddNonZeroConditions(Expr dim, std::vector<std::string>& conditions) {
  const ExprNode* node = dim.node();
  if (ProvenUnequal(dim, 0)) return;
  const bool is_multiple =
      node != nullptr && node->kind == ExprKind::kSum && node->constant == 0 && node->terms.size() == 1;
  if (is_multiple || NodeOfKind(dim, ExprKind::kProduct) != nullptr) {
    for (const Term& term : node->terms) AddNonZeroConditions(term.factor, conditions);
  } else {
    conditions.push_back(Cat(dim, " != 0"));
  }
}

}  // namespace

absl::StatusOr<int> RankOf(const Value* value) {
  if (value == nullptr || !value->fact.has_shape()) return Cannot("the rank of an operand is not known");
  return value->fact.rank();
}

absl::StatusOr<int> AxisOf(int64_t axis, int rank) {
  if (const std::optional<int> position = AxisIn(axis, rank)) return *position;
  return Cannot("the axis ", axis, " is out of range");
}

absl::StatusOr<Ints> ConstantList(const Node& node, std::string_view name, int input) {
  if (std::optional<Ints> list = IntsOf(node, name, input)) return *std::move(list);
  return Cannot("its input '", name, "' is not constant");
}

Ints Span(int64_t begin, int64_t end) {
  Ints numbers(static_cast<size_t>(std::max<int64_t>(end - begin, 0)));
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

Value* Speller::operator()(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes) {
  Value* result = r_.Emit(op, inputs, attributes);
  const Tensor& known = result->fact.constant;
  return known && known.file_bytes() <= kLargestCopiedConstant ? r_.Constant(known) : result;
}

Node* Speller::Again(ListOf<Value*> inputs, ListOf<Attribute> changed) {
  const OpType* op = r_.model().OpAt(node_.op->name, opset());
  const Signature* signature = r_.evaluator().SignatureOf(*op);
  std::vector<Attribute> attributes(changed.begin(), changed.end());
  for (const Attribute& attribute : node_.attributes) {
    const bool exists = signature == nullptr || signature->attribute(attribute.name) != nullptr;
    if (exists && FindAttribute(changed, attribute.name) == nullptr) attributes.push_back(attribute);
  }
  Node* again = r_.EmitNode(op, inputs, attributes, static_cast<int>(node_.outputs().size()));
  NamedAfter(node_, again->output());
  return again;
}

Value* Speller::Number(double number, DType type) { return r_.Constant(RealTensor(type, {}, {&number, 1})); }

Value* Speller::Fill(double number, DType type, Value* shape) {
  return (*this)("Expand", {Number(number, type), shape});
}

Value* Speller::Dims(Value* x, int begin, int end) {
  if (x->fact.has_shape() && 0 <= begin && begin <= end && end <= x->fact.rank()) {
    const std::span<const Expr> dims = x->fact.dims;
    if (const std::optional<Ints> numbers = ToInts(dims.subspan(begin, end - begin))) return List(*numbers);
  }
  return r_.EmitSlice(r_.Emit("Shape", {x}), {begin}, {end}, {0});
}

Value* Speller::Count(Value* x, int begin, int end) {
  Value* count = begin < end ? Dim(x, begin) : List({1});
  for (int axis = begin + 1; axis < end; ++axis) count = (*this)("Mul", {count, Dim(x, axis)});
  return count;
}

Value* Speller::Concat(ListOf<Value*> parts, int64_t axis) {
  std::vector<Value*> filled;
  for (Value* part : parts) {
    if (part->fact.rank() != 1 || part->fact.StaticCount() != 0) filled.push_back(part);
  }
  if (filled.size() <= 1) return filled.empty() ? parts[0] : filled[0];
  return (*this)("Concat", filled, {IntAttribute("axis", axis)});
}

Value* Speller::Iota(Value* size, int trailing) {
  const std::optional<Ints> known = size->fact.IntConstants();
  Value* iota = nullptr;
  if (known && known->size() == 1 && known->front() <= kLongestStoredIota) {
    iota = List(Span(0, known->front()));
  } else if (opset() >= kRangeSince) {
    iota = (*this)("Range", {Int(0), Squeeze(size, {0}), Int(1)});
  } else {
    iota = Squeeze((*this)("NonZero", {Fill(1, DType::kFloat, size)}), {0});
  }
  return Unsqueeze(iota, Span(1, 1 + trailing));
}

Value* Speller::Cast(Value* x, DType type) {
  return x->fact.dtype == type ? x : (*this)("Cast", {x}, {IntAttribute("to", static_cast<int64_t>(type))});
}

// Runtimes have a Where for few types.
Value* Speller::Where(Value* condition, Value* if_true, Value* if_false) {
  const DType type = if_true->fact.dtype;
  DType carrier = type;
  if (IsIntegerOrBool(type) && type != DType::kUint8 && type != DType::kInt32) {
    carrier = BitWidth(type) < 32 ? DType::kInt32 : DType::kInt64;
  }
  return Cast((*this)("Where", {condition, Cast(if_true, carrier), Cast(if_false, carrier)}), type);
}

Value* Speller::Reshape(Value* x, Value* shape) {
  const std::optional<Exprs> dims = shape->fact.IntElements();
  if (Value* view = dims ? r_.EmitView(x, *dims) : nullptr) return view;
  if (opset() >= kAllowZeroSince) return r_.Emit("Reshape", {x, shape}, {IntAttribute("allowzero", 1)});
  AssumeNoZero(dims);
  return r_.Emit("Reshape", {x, shape});
}

Value* Speller::Transpose(Value* x, ListOf<int64_t> permutation) {
  return std::ranges::is_sorted(permutation)
             ? x
             : (*this)("Transpose", {x}, {IntsAttribute("perm", permutation)});
}

Value* Speller::SwapAxes(Value* x, int a, int b) {
  Ints permutation = Span(0, std::max({x->fact.rank(), a + 1, b + 1}));
  std::swap(permutation[a], permutation[b]);
  return Transpose(x, permutation);
}

Value* Speller::Unsqueeze(Value* x, ListOf<int64_t> axes) {
  return axes.empty() ? x : r_.EmitWithAxes("Unsqueeze", x, axes);
}

Value* Speller::Squeeze(Value* x, ListOf<int64_t> axes) {
  return axes.empty() ? x : r_.EmitWithAxes("Squeeze", x, axes);
}

Value* Speller::Reduce(std::string_view op, Value* x, ListOf<int64_t> axes, bool keep_dims) {
  return axes.empty() ? x : r_.EmitWithAxes(op, x, axes, {IntAttribute("keepdims", keep_dims ? 1 : 0)});
}

Value* Speller::Gather(Value* x, Value* indices, int64_t axis) {
  return (*this)("Gather", {x, indices}, {IntAttribute("axis", axis)});
}

Value* Speller::Slice(Value* x, int64_t axis, Value* start, Value* end, int64_t step) {
  std::vector<Value*> inputs = {x, start, end, List({axis})};
  if (step != 1) inputs.push_back(List({step}));
  return (*this)("Slice", inputs);
}

void Speller::AssumeNoZero(const std::optional<Exprs>& dims) {
  if (!dims) return assumptions_.push_back("no computed Reshape target holds a 0");
  for (const Expr dim : *dims) AddNonZeroConditions(Resolve(dim), assumptions_);
}

absl::Status Speller::ReplaceAll(ListOf<Value*> values) {
  for (size_t i = 0; i < node_.outputs().size(); ++i) {
    Value* output = node_.output(i);
    if (output == nullptr) continue;
    if (output->pinned) return Cannot("its output '", output->name, "' is kept");
    if (!output->uses.empty() && !r_.Replace(output, i < values.size() ? values[i] : nullptr))
      return Cannot("its output ", i, " is in use");
  }
  has_replaced_ = true;
  return absl::OkStatus();
}

absl::Status Speller::Commit(absl::Status proposed) {
  if (proposed.ok()) {
    r_.Waive(kWaiveAll | kWaiveTarget);
    if (const std::optional<Refusal> refusal = r_.Commit(Numerics::kRounds))
      proposed = Cannot(refusal->detail);
  }
  r_.Sweep();
  if (!proposed.ok()) return proposed;
  // A node that nothing reads has nothing to replace.
  if (has_replaced_ && !node_.is_erased()) r_.Remove(node_);
  for (const std::string& assumption : assumptions_) {
    RecordAssumption(r_.model(), r_.log(), assumption);
    Warn(Cat("the result is exact only if ", assumption,
             ": before opset 14 a Reshape cannot make a dim of 0"));
  }
  for (std::string& warning : warnings_) {
    if (std::ranges::count(r_.log().warnings, warning) == 0) r_.log().warnings.push_back(std::move(warning));
  }
  return proposed;
}

}  // namespace onnxfold::opsets
