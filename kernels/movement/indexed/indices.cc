#include "kernels/movement/indexed/indices.h"

#include <algorithm>

#include "ir/expr_pool.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/strided_copy.h"

namespace onnxfold::movement {
namespace {

Outcome OutOfRange(OpContext& c, Expr index, Expr dim) {
  return c.Invalid(Cat("index ", index, " is out of range for a dim of ", dim));
}

Outcome RequireIndexWithin(OpContext& c, Expr index, Expr dim) {
  if (ProvenLe(dim, index) || ProvenLt(index, -dim)) return OutOfRange(c, index, dim);
  RETURN_IF_ERROR(c.RequireLe(index + 1, dim, "the elements up to an index, and the dim"));
  return c.RequireLe(-index, dim, "the elements back to an index, and the dim");
}

}  // namespace

Outcome RequireIndexType(OpContext& c) {
  const DType type = c.in(1).dtype;
  return type == DType::kInt32 || type == DType::kInt64 ? Done()
                                                        : c.Invalid("indices must be int32 or int64");
}

Outcome RequireIndicesWithin(OpContext& c, std::span<const Expr> dims) {
  const Fact& indices = c.in(1);
  if (dims.empty()) return Done();
  for (size_t i = 0; i < indices.elements.size(); ++i) {
    if (HasData(indices.elements[i])) continue;
    RETURN_IF_ERROR(RequireIndexWithin(c, indices.elements[i], dims[i % dims.size()]));
  }
  if (!indices.constant || (indices.constant.is_deferred() && !CanLocate(c))) return Done();
  const std::span<const int64_t> values = c.Read<int64_t>(1);
  for (size_t axis = 0; axis < dims.size() && axis < values.size(); ++axis) {
    // An index i needs a dim of i + 1, and -i needs one of i: in both cases one more than this.
    const auto reach = [](int64_t index) { return index < 0 ? ~index : index; };
    int64_t farthest = values[axis];
    for (size_t i = axis; i < values.size(); i += dims.size()) {
      if (reach(values[i]) > reach(farthest)) farthest = values[i];
    }
    if (reach(farthest) == kInt64Max || ProvenLe(dims[axis], reach(farthest)))
      return OutOfRange(c, farthest, dims[axis]);
    RETURN_IF_ERROR(c.RequireLe(reach(farthest) + 1, dims[axis], "the elements up to an index, and the dim"));
  }
  return Done();
}

bool CanLocate(const OpContext& c) {
  if (!c.in(1).constant) return false;
  return c.InputsAreConstant() || (IsSmall(c.in(0)) && IsSmall(c.in(1)));
}

absl::StatusOr<Runs> LocateElements(OpContext& c, int axis) {
  const Ints shape = c.Shape(0);
  const Ints box = c.Shape(1);
  const std::span<const int64_t> indices = c.Read<int64_t>(1);
  Ints strides = RowMajor(shape).strides;
  const int64_t axis_stride = std::exchange(strides[axis], 0);
  for (size_t other = 0; other < shape.size() && !indices.empty(); ++other) {
    if (std::cmp_not_equal(other, axis) && box[other] > shape[other]) {
      return c.Invalid(Cat("the indices are longer than the data along axis ", other));
    }
  }
  Runs runs;
  runs.starts.reserve(indices.size());
  Ints position(shape.size(), 0);
  int64_t base = 0;
  for (const int64_t index : indices) {
    if (index < -shape[axis] || index >= shape[axis]) return OutOfRange(c, index, shape[axis]);
    runs.starts.push_back(base + (index < 0 ? index + shape[axis] : index) * axis_stride);
    for (size_t other = shape.size(); other-- > 0;) {
      base += strides[other];
      if (++position[other] < box[other]) break;
      base -= strides[other] * std::exchange(position[other], 0);
    }
  }
  return runs;
}

absl::StatusOr<Runs> LocateTuples(OpContext& c, int batch_rank) {
  const Ints shape = c.Shape(0);
  const Ints box = c.Shape(1);
  const Ints strides = RowMajor(shape).strides;
  const int64_t depth = box.back();
  const int64_t count = CountOf(box, 0, box.size() - 1);
  const int64_t per_batch = CountOf(box, batch_rank, box.size() - 1);
  const int64_t batch_stride = CountOf(shape, batch_rank, shape.size());
  if (!c.Fits(SaturatingMul(count, sizeof(int64_t)))) return Declined("it has too many indices");

  const std::span<const int64_t> indices = c.Read<int64_t>(1);
  Runs runs{.starts = std::vector<int64_t>(count),
            .length = CountOf(shape, batch_rank + depth, shape.size())};
  for (int64_t tuple = 0; tuple < count; ++tuple) {
    int64_t start = tuple / per_batch * batch_stride;
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t index = indices[tuple * depth + i];
      const int64_t dim = shape[batch_rank + i];
      if (index < -dim || index >= dim) return OutOfRange(c, index, dim);
      start += (index < 0 ? index + dim : index) * strides[batch_rank + i];
    }
    runs.starts[tuple] = start;
  }
  return runs;
}

}  // namespace onnxfold::movement
