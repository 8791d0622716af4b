// Ops that move or pick elements.
#include <algorithm>

#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

absl::Status LowerTrilu(Speller& s, Node& node) {
  Value* x = node.input(0);
  const int rank = x->fact.rank();
  if (!IsPlainType(x->fact.dtype)) return Cannot("its type, ", x->fact.dtype, ", has no zero");
  Value* diagonal = s.Iota(s.Dim(x, rank - 2), 1);
  // A shift is taken off the distance, since adding a large one to a position would overflow.
  Value* distance = s("Sub", {s.Iota(s.Dim(x, rank - 1)), diagonal});
  Value* shift = node.input(1) != nullptr ? node.input(1) : s.Int(0);
  Value* outside = s(IntOf(node, "upper", 1) != 0 ? "Less" : "Greater", {distance, shift});
  return s.Replace(s.Where(outside, s.Like(0, x), x));
}

absl::Status LowerSplit(Speller& s, Node& node) {
  Value* x = node.input(0);
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 0), x->fact.rank()));
  const int64_t count = std::ssize(node.outputs());
  Value* sizes = node.attribute("split") != nullptr ? s.List(node.attribute("split")->ints) : node.input(1);
  Value* equal = s("Div", {s("Add", {s.Dim(x, axis), s.List({count - 1})}), s.List({count})});
  std::vector<Value*> pieces;
  Value* start = s.List({0});
  for (int64_t i = 0; i < count; ++i) {
    Value* end = i + 1 == count ? s.List({kInt64Max})
                                : s("Add", {start, sizes != nullptr ? s.Gather(sizes, s.List({i})) : equal});
    pieces.push_back(s.Slice(x, axis, start, end));
    start = end;
  }
  return s.ReplaceAll(pieces);
}

absl::Status LowerBlocks(Speller& s, Node& node) {
  Value* x = node.input(0);
  Value* block = s.List({IntOf(node, "blocksize", 1)});
  Value* area = s("Mul", {block, block});
  const bool depth_first = StringOf(node, "mode", "DCR") == "DCR";
  const bool to_space = node.Is("DepthToSpace");
  const auto resized = [&](int axis, Value* factor, bool grows) {
    return s(grows ? "Mul" : "Div", {s.Dim(x, axis), factor});
  };
  Value* batch = s.Dim(x, 0);
  Value* depth = resized(1, area, !to_space);
  Value* height = resized(2, block, to_space);
  Value* width = resized(3, block, to_space);
  Value* y = nullptr;
  if (!to_space) {
    y = s.Reshape(x, s.Concat({s.Dims(x, 0, 2), height, block, width, block}));
    y = s.Transpose(y, depth_first ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4});
  } else if (depth_first) {
    y = s.Transpose(s.Reshape(x, s.Concat({batch, block, block, depth, s.Dims(x, 2, 4)})),
                    {0, 3, 4, 1, 5, 2});
  } else {
    y = s.Transpose(s.Reshape(x, s.Concat({batch, depth, block, block, s.Dims(x, 2, 4)})),
                    {0, 1, 4, 2, 5, 3});
  }
  return s.Replace(s.Reshape(y, s.Concat({batch, depth, height, width})));
}

// ONNX's body is a Loop, which the tools that lack Range lack too.
absl::Status LowerRange(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  const DType word = IsInteger(type) ? DType::kInt64 : type == DType::kDouble ? type : DType::kFloat;
  const auto operand = [&](int i) { return s.Reshape(s.Cast(node.input(i), word), s.List({1})); };
  Value* length = s("Sub", {operand(1), operand(0)});
  if (ScalarOf(node.input(2)) != 1.0 || !IsInteger(type)) {
    // The quotient is rounded up, by way of a Cast that rounds toward 0.
    Value* quotient = s("Div", {s.Cast(length, DType::kDouble), s.Cast(operand(2), DType::kDouble)});
    length = s.Cast(quotient, DType::kInt64);
    length = s("Add", {length, s.Cast(s("Less", {s.Cast(length, DType::kDouble), quotient}), DType::kInt64)});
  }
  length = s("Div", {s("Add", {length, s("Abs", {length})}), s.List({2})});
  Value* counted = s.Squeeze(s("NonZero", {s.Fill(1, DType::kFloat, length)}), {0});
  return s.Replace(s.Cast(s("Add", {s("Mul", {s.Cast(counted, word), operand(2)}), operand(0)}), type));
}

Value* FromTheFront(Speller& s, Value* indices, Value* length) {
  indices = s.Cast(indices, DType::kInt64);
  return s("Add", {indices, s("Mul", {s.Cast(s("Less", {indices, s.Int(0)}), DType::kInt64), length})});
}

// The row-major offset in `data` that each index of a GatherElements or a ScatterElements stands for.
absl::StatusOr<Value*> ElementOffsets(Speller& s, const Node& node) {
  Value* data = node.input(0);
  Value* indices = node.input(1);
  const int rank = data->fact.rank();
  ASSIGN_OR_RETURN(const int along, AxisOf(IntOf(node, "axis", 0), rank));
  Value* offsets = s("Mul", {FromTheFront(s, indices, s.Dim(data, along)), s.Count(data, along + 1, rank)});
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == along) continue;
    offsets = s(
        "Add",
        {offsets, s("Mul", {s.Iota(s.Dim(indices, axis), rank - 1 - axis), s.Count(data, axis + 1, rank)})});
  }
  return offsets;
}

// The data of a GatherND or a ScatterND as rows, and the row that each tuple stands for.
struct Rows {
  Value* data;
  Value* offsets;
};

absl::StatusOr<Rows> TupleRows(Speller& s, const Node& node) {
  Value* data = node.input(0);
  Value* indices = node.input(1);
  const int rank = indices->fact.rank();
  const int64_t batch = IntOf(node, "batch_dims", 0);
  const Expr width = rank > 0 ? indices->fact.dims.back() : Expr::Unknown();
  if (!width.is_constant() || batch < 0 || batch >= rank || width.value() > data->fact.rank() - batch)
    return Cannot("the length of its index tuples is not known");
  const int indexed = static_cast<int>(batch + width.value());
  Value* offsets = s.Fill(0, DType::kInt64, s.Concat({s.Dims(indices, 0, rank - 1), s.List({1})}));
  for (int axis = 0; axis < indexed; ++axis) {
    Value* position = axis < batch ? s.Iota(s.Dim(indices, axis), rank - 1 - axis)
                                   : FromTheFront(s, s.Gather(indices, s.List({axis - batch}), rank - 1),
                                                  s.Dim(data, axis));
    offsets = s("Add", {s("Mul", {offsets, s.Dim(data, axis)}), position});
  }
  return Rows{
      s.Reshape(data, s.Concat({s.Count(data, 0, indexed), s.Dims(data, indexed, data->fact.rank())})),
      s.Squeeze(offsets, {rank - 1})};
}

Value* Flat(Speller& s, Value* x) { return s.Reshape(x, s.Count(x, 0, x->fact.rank())); }

absl::Status LowerGatherElements(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(Value* const offsets, ElementOffsets(s, node));
  return s.Replace(s.Gather(Flat(s, node.input(0)), offsets));
}

absl::Status LowerGatherNd(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const Rows rows, TupleRows(s, node));
  return s.Replace(s.Gather(rows.data, rows.offsets));
}

absl::Status LowerScatterNd(Speller& s, Node& node) {
  if (StringOf(node, "reduction", "none") != "none") return absl::NotFoundError("no other ops say the same");
  ASSIGN_OR_RETURN(const Rows rows, TupleRows(s, node));
  const int rank = rows.data->fact.rank();
  Value* offsets = Flat(s, rows.offsets);
  Value* shape = s.Concat({s.Dim(offsets, 0), s.Dims(rows.data, 1, rank)});
  Value* y = s("ScatterElements", {rows.data, s("Expand", {s.Unsqueeze(offsets, Span(1, rank)), shape}),
                                   s.Reshape(node.input(2), shape)});
  return s.Replace(s.Reshape(y, s("Shape", {node.input(0)})));
}

// Each round joins an element with the one that is twice as far back as in the round before.
absl::Status LowerCumulative(Speller& s, Node& node) {
  Value* y = node.input(0);
  const bool sums = node.Is("CumSum");
  ASSIGN_OR_RETURN(const Ints stated, ConstantList(node, "axis", 1));
  ASSIGN_OR_RETURN(const int axis, AxisOf(stated.size() == 1 ? stated[0] : kMaxRank, y->fact.rank()));
  const int64_t longest = RangeOf(y->fact.dims[axis]).hi;
  if (longest > int64_t{1} << 24) return Cannot("the length of its axis has no bound, which --dim can give");
  const bool reverse = IntOf(node, "reverse", 0) != 0;
  const auto shifted = [&](Value* x, int64_t distance) {
    Value* shape = s.Concat({s.Dims(x, 0, axis), s.List({distance}), s.Dims(x, axis + 1, x->fact.rank())});
    Value* neutral = s.Fill(sums ? 0 : 1, x->fact.dtype, shape);
    return reverse ? s.Slice(s.Concat({x, neutral}, axis), axis, s.List({distance}), s.List({kInt64Max}))
                   : s.Slice(s.Concat({neutral, x}, axis), axis, s.List({0}), s.List({-distance}));
  };
  if (IntOf(node, "exclusive", 0) != 0) y = shifted(y, 1);
  for (int64_t distance = 1; distance < longest; distance *= 2)
    y = s(sums ? "Add" : "Mul", {y, shifted(y, distance)});
  return s.Replace(y);
}

constexpr Lowering kIndexingLowerings[] = {
    {"CumProd CumSum", LowerCumulative},
    {"DepthToSpace SpaceToDepth", LowerBlocks},
    {"GatherElements", LowerGatherElements},
    {"GatherND", LowerGatherNd},
    {"Range", LowerRange},
    {"ScatterND", LowerScatterNd},
    {"Split", LowerSplit},
    {"Trilu", LowerTrilu},
};

}  // namespace

std::span<const Lowering> IndexingLowerings() { return kIndexingLowerings; }

}  // namespace onnxfold::opsets
