// Sequences and optionals. Their members are followed one by one wherever their number is known.
#include <algorithm>
#include <array>

#include "kernels/control/joins.h"
#include "kernels/evaluation/evaluator.h"

namespace onnxfold::control {
namespace {

const std::vector<Fact>* ItemsOf(const Fact& fact) {
  return fact.kind == ValueKind::kSequence ? fact.items.get() : nullptr;
}

// The place in input 0 that an input names, where that and the length are known. `spare` is 1 if the
// place past the last member is one too.
absl::StatusOr<std::optional<int64_t>> PlaceIn(OpContext& c, int input, int64_t spare) {
  const std::vector<Fact>* items = ItemsOf(c.in(0));
  if (items == nullptr) return std::nullopt;
  const int64_t length = std::ssize(*items);
  const Expr position = c.has_input(input) ? c.IntScalar(input) : length + spare - 1;
  if (!position.is_constant()) return std::nullopt;
  if (position.value() < -length || position.value() >= length + spare) {
    return c.Invalid(Cat("position ", position, " is out of range for a sequence of ", length));
  }
  return position.value() < 0 ? position.value() + length : position.value();
}

Outcome SequenceEmpty(OpContext& c) {
  c.out(0) = SequenceOf({}, DTypeFromCode(c.Int("dtype", static_cast<int64_t>(DType::kFloat))));
  return Done();
}

Outcome SequenceConstruct(OpContext& c) {
  std::vector<Fact> items;
  for (int i = 0; i < c.input_count(); ++i) items.push_back(c.in(i));
  c.out(0) = SequenceOf(std::move(items), DType::kUndefined);
  return Done();
}

Outcome SequenceLength(OpContext& c) {
  const std::vector<Fact>* items = ItemsOf(c.in(0));
  c.SetShape(0, DType::kInt64, {});
  c.SetElements(0, {items != nullptr ? std::ssize(*items) : c.exprs().NewDim()});
  return Done();
}

Outcome SequenceAt(OpContext& c) {
  c.out(0) = MemberOf(c.in(0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> place, PlaceIn(c, 1, 0));
  if (place) c.out(0) = (*c.in(0).items)[*place];
  return Done();
}

Outcome SequenceInsert(OpContext& c) {
  c.out(0) = Join(c.in(0), SequenceOfAny(c.in(1)));
  ASSIGN_OR_RETURN(const std::optional<int64_t> place, PlaceIn(c, 2, 1));
  if (!place) return Done();
  std::vector<Fact> items = *c.in(0).items;
  items.insert(items.begin() + *place, c.in(1));
  c.out(0) = SequenceOf(std::move(items), c.in(0).dtype);
  return Done();
}

Outcome SequenceErase(OpContext& c) {
  c.out(0) = SequenceOfAny(MemberOf(c.in(0)));
  ASSIGN_OR_RETURN(const std::optional<int64_t> place, PlaceIn(c, 1, 0));
  if (!place) return Done();
  std::vector<Fact> items = *c.in(0).items;
  items.erase(items.begin() + *place);
  c.out(0) = SequenceOf(std::move(items), c.in(0).dtype);
  return Done();
}

// The pieces' lengths, if their number is known.
absl::StatusOr<std::optional<Exprs>> PieceLengths(OpContext& c, Expr whole) {
  if (c.has_input(1) && c.in(1).rank() > 0) {
    ListOperand<Exprs> lengths = c.ExprOperand(1);
    if (!lengths.known) return std::nullopt;
    Expr total = 0;
    for (Expr& length : lengths.values) {
      length = c.exprs().AsDim(length);
      RETURN_IF_ERROR(c.RequireLe(0, length, "the length of a piece"));
      total = total + length;
    }
    RETURN_IF_ERROR(c.RequireEqual(total, whole, "the pieces' total and the dim"));
    return std::move(lengths.values);
  }
  const Expr step = c.has_input(1) ? c.exprs().AsDim(c.IntScalar(1)) : 1;
  RETURN_IF_ERROR(c.RequireLe(1, step, "the length of a piece"));
  const Expr count = CeilDiv(whole, step);
  if (!count.is_constant() || count.value() < 0 || count.value() > kMaxItems) return std::nullopt;
  Exprs lengths(count.value(), step);
  if (!lengths.empty()) lengths.back() = whole - step * (count - 1);
  return lengths;
}

Outcome SplitToSequence(OpContext& c) {
  const Fact& input = c.in(0);
  c.out(0) = SequenceOfAny({.dtype = input.dtype});
  if (!input.has_shape() || (c.has_input(1) && !c.in(1).has_shape())) return Done();
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), input.rank()));
  const bool drops_axis = c.Int("keepdims", 1) == 0 && (!c.has_input(1) || c.in(1).rank() == 0);
  if (drops_axis && c.has_input(1)) return Declined("runtimes differ on keepdims=0 with a scalar split");
  const auto piece_of = [&](Expr length) {
    Fact piece = Fact::OfShape(input.dtype, input.dims);
    piece.dims[axis] = length;
    if (drops_axis) piece.dims.erase(piece.dims.begin() + axis);
    return piece;
  };
  c.out(0) = SequenceOfAny(piece_of(c.has_input(1) ? Expr::Unknown() : 1));
  ASSIGN_OR_RETURN(const std::optional<Exprs> lengths, PieceLengths(c, input.dims[axis]));
  if (!lengths || std::ssize(*lengths) > kMaxItems) return Done();

  std::vector<Fact> items;
  Expr start = 0;
  for (const Expr length : *lengths) {
    Fact& piece = items.emplace_back(piece_of(length));
    const Expr end = start + length;
    if (input.constant && start.is_constant() && end.is_constant()) {
      const std::array operands = {input.constant, Tensor::Vector(Ints{start.value()}),
                                   Tensor::Vector(Ints{end.value()}), Tensor::Vector(Ints{axis})};
      const Tensor slice = c.evaluator().Compute("Slice", operands);
      if (slice && slice.count() == piece.StaticCount())
        piece.constant = slice.Reshaped(*piece.StaticShape());
    }
    start = end;
  }
  c.out(0) = SequenceOf(std::move(items), input.dtype);
  return Done();
}

Outcome ConcatFromSequence(OpContext& c) {
  Fact& joined = c.out(0) = MemberOf(c.in(0));
  const std::vector<Fact>* items = ItemsOf(c.in(0));
  if (!joined.has_shape()) return Done();
  if (!c.HasAttribute("axis")) return c.Invalid("the attribute 'axis' is missing");
  const bool new_axis = c.Int("new_axis", 0) != 0;
  joined.ranked = false;
  Exprs dims = std::exchange(joined.dims, {});
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), c.in(0).rank() + (new_axis ? 1 : 0)));
  if (new_axis) dims.insert(dims.begin() + axis, 1);
  dims[axis] = items != nullptr ? Expr(0) : Expr::Unknown();
  std::vector<Tensor> constants;
  for (size_t i = 0; items != nullptr && i < items->size(); ++i) {
    const Fact& item = (*items)[i];
    if (item.rank() != c.in(0).rank()) return Declined("its members differ in rank");
    dims[axis] = dims[axis] + (new_axis ? 1 : item.dims[axis]);
    constants.push_back(item.constant);
  }
  c.SetShape(0, c.in(0).dtype, std::move(dims));
  if (Tensor whole = JoinConstants(c, std::move(constants), axis, new_axis))
    c.SetConstant(0, std::move(whole));
  return Done();
}

// The body's results for each member, or nothing if one of them is not to be had.
std::optional<std::vector<std::vector<Fact>>> MapMembers(OpContext& c, const Graph& body,
                                                         std::vector<Fact> inputs) {
  const std::vector<Fact>* first = ItemsOf(c.in(0));
  if (first == nullptr) return std::nullopt;
  std::vector<std::vector<Fact>> results(body.outputs.size());
  for (size_t member = 0; member < first->size(); ++member) {
    for (int i = 0; i < c.input_count(); ++i) {
      const std::vector<Fact>* items = ItemsOf(c.in(i));
      if (items != nullptr && items->size() == first->size()) inputs[i] = (*items)[member];
    }
    absl::StatusOr<std::vector<Fact>> outputs = TryBody(c, body, inputs);
    if (!outputs.ok()) return std::nullopt;
    for (size_t i = 0; i < results.size(); ++i) results[i].push_back(std::move((*outputs)[i]));
  }
  return results;
}

Outcome SequenceMap(OpContext& c) {
  Graph* body = c.Subgraph("body");
  if (body == nullptr || std::ssize(body->inputs) != c.input_count() ||
      std::ssize(body->outputs) != c.output_count()) {
    return c.Invalid("its body must have as many inputs and outputs as it has");
  }
  std::vector<Fact> inputs;
  for (int i = 0; i < c.input_count(); ++i)
    inputs.push_back(c.in(i).is_tensor() ? c.in(i) : MemberOf(c.in(i)));
  ASSIGN_OR_RETURN(const std::vector<Fact> outputs, EnterBody(c, *body, inputs));
  std::optional<std::vector<std::vector<Fact>>> members = MapMembers(c, *body, inputs);
  for (int i = 0; i < c.output_count(); ++i) {
    c.out(i) = members ? SequenceOf(std::move((*members)[i]), outputs[i].dtype) : SequenceOfAny(outputs[i]);
  }
  return Done();
}

Outcome Optional(OpContext& c) {
  Fact& optional = c.out(0) = SequenceOfAny(c.in(0).is_tensor() ? c.in(0) : Fact());
  optional.kind = ValueKind::kOptional;
  // An input of which nothing is known may be one that a function's caller omits.
  if (!c.has_input(0) || c.in(0).kind != ValueKind::kUnknown) {
    optional.items = std::make_shared<const std::vector<Fact>>(c.has_input(0) ? 1 : 0, c.in(0));
  }
  return Done();
}

Outcome OptionalHasElement(OpContext& c) {
  const Fact& input = c.in(0);
  c.SetShape(0, DType::kBool, {});
  if (!c.has_input(0)) {
    c.SetElements(0, {0});
  } else if (input.is_tensor() || input.kind == ValueKind::kSequence) {
    c.SetElements(0, {1});
  } else if (input.items != nullptr) {
    c.SetElements(0, {input.items->empty() ? 0 : 1});
  }
  return Done();
}

Outcome OptionalGetElement(OpContext& c) {
  const Fact& input = c.in(0);
  if (input.kind != ValueKind::kOptional) {
    c.out(0) = input;
  } else if (input.items != nullptr) {
    if (input.items->empty()) return c.Invalid("the optional is empty");
    c.out(0) = input.items->front();
  } else if (input.dtype != DType::kUndefined) {
    c.out(0) = {.kind = ValueKind::kTensor, .ranked = input.ranked, .dtype = input.dtype, .dims = input.dims};
  }
  return Done();
}

}  // namespace

void RegisterSequences(Registry& registry) {
  const auto add = [&](std::string_view name, Outcome (*kernel)(OpContext&), int required_inputs,
                       int64_t since, uint32_t traits = kMovesData) {
    registry.Add(name, kernel, {required_inputs, kAnyInput | kAnyElement | traits, "", since});
  };
  add("SequenceEmpty", SequenceEmpty, 0, 11);
  add("SequenceConstruct", SequenceConstruct, 1, 11);
  add("SequenceLength", SequenceLength, 1, 11, 0);
  add("SequenceAt", SequenceAt, 2, 11);
  add("SequenceInsert", SequenceInsert, 2, 11);
  add("SequenceErase", SequenceErase, 1, 11);
  add("SplitToSequence", SplitToSequence, 1, 11);
  add("ConcatFromSequence", ConcatFromSequence, 1, 11);
  add("SequenceMap", SequenceMap, 1, 17);
  add("Optional", Optional, 0, 15);
  add("OptionalHasElement", OptionalHasElement, 0, 15, 0);
  add("OptionalGetElement", OptionalGetElement, 1, 15);
}

}  // namespace onnxfold::control
