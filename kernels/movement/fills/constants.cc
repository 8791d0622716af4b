// Constant and ConstantOfShape, whose elements come from attributes.
#include <array>
#include <cstring>

#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

// The row-major position of each value of a sparse tensor, which lists positions or coordinates.
absl::StatusOr<Ints> SparsePositions(OpContext& c, const SparseTensor& sparse) {
  const Tensor& indices = sparse.indices.tensor;
  const int64_t count = sparse.values.tensor.count();
  if (count == 0) return Ints();
  if (!indices || !IsInteger(indices.dtype())) return c.Invalid("the sparse value has no integer indices");
  const std::array flat{c.OutCount(0)};
  const std::span<const int64_t> dims = indices.dims().size() == 2 ? sparse.dims : flat;
  if (indices.count() != count * std::ssize(dims))
    return c.Invalid("the sparse value's indices do not match its values");
  const Ints coordinates = indices.ReadInts();
  const auto* coordinate = coordinates.begin();
  Ints positions(count, 0);
  for (int64_t& position : positions) {
    for (const int64_t dim : dims) {
      if (*coordinate < 0 || *coordinate >= dim)
        return c.Invalid("an index of the sparse value is out of range");
      position = position * dim + *coordinate++;
    }
  }
  return positions;
}

Outcome Densify(OpContext& c, const SparseTensor& sparse) {
  const Tensor& values = sparse.values.tensor;
  if (!values || !ElementCount(sparse.dims).ok()) return c.Invalid("the sparse value is malformed");
  c.SetShape(0, values.dtype(), ToExprs(sparse.dims));
  ASSIGN_OR_RETURN(const Ints positions, SparsePositions(c, sparse));
  if (!c.Evaluate(c.OutCount(0))) return Done();
  const size_t width = ElementWidth(values.dtype());
  const Bytes source = values.Read();
  std::byte* const target = c.WriteRaw(0);
  Fill(target, c.OutCount(0), Transfer::Zero(), width);
  for (size_t i = 0; i < positions.size(); ++i)
    std::memcpy(target + positions[i] * width, source.data() + i * width, width);
  return Done();
}

template <typename T>
Tensor ListTensor(std::span<const T> list) {
  return Tensor::Copy(kDTypeOf<T>, std::array<int64_t, 1>{std::ssize(list)}, list.data());
}

Tensor DenseValue(const Attribute& value) {
  switch (value.type) {
    case AttributeType::kTensor:
      return value.tensors.empty() ? Tensor() : value.tensors[0]->tensor;
    case AttributeType::kFloat:
      return Tensor::Copy(DType::kFloat, {}, &value.f);
    case AttributeType::kInt:
      return Tensor::Copy(DType::kInt64, {}, &value.i);
    case AttributeType::kString:
      return Tensor::Copy(DType::kString, {}, &value.s);
    case AttributeType::kFloats:
      return ListTensor(value.floats);
    case AttributeType::kInts:
      return ListTensor(value.ints);
    case AttributeType::kStrings:
      return ListTensor(value.strings);
    default:
      return {};
  }
}

Outcome Constant(OpContext& c) {
  if (c.call().attributes.size() != 1) return Declined("its value is not given here");
  const Attribute& value = c.call().attributes[0];
  if (!value.reference.empty()) return Declined("its value is the caller's to give");
  if (value.type == AttributeType::kSparseTensor && !value.sparse_tensors.empty()) {
    return Densify(c, *value.sparse_tensors[0]);
  }
  Tensor tensor = DenseValue(value);
  if (!tensor) return c.Invalid(Cat("the attribute ", value.name, " holds no tensor"));
  c.SetConstant(0, std::move(tensor));
  return Done();
}

Outcome ConstantOfShape(OpContext& c) {
  Tensor value = c.TensorAttribute("value");
  if (!value) value = Tensor::Copy(DType::kFloat, {}, Transfer::Zero());
  if (value.count() != 1) return c.Invalid("value must have one element");
  const ListOperand<Exprs> shape = c.ExprOperand(0);
  if (!shape.known || std::ssize(shape.values) > kMaxRank) return SetUnranked(c, 0, value.dtype());
  ASSIGN_OR_RETURN(Exprs dims, RequireSizes(c, shape.values, "a dim"));
  c.SetShape(0, value.dtype(), std::move(dims));
  c.SetSplat(0, value.Reshaped({}));
  if (c.EvaluateOrDefer(c.OutCount(0))) {
    Fill(c.WriteRaw(0), c.OutCount(0), value.Read().data(), ElementWidth(value.dtype()));
  }
  return Done();
}

}  // namespace

void RegisterConstants(Registry& registry) {
  registry.Add("Constant", Constant, {.required_inputs = 0, .traits = kAnyElement});
  registry.Add("ConstantOfShape", ConstantOfShape, {.traits = kSymbolic | kAnyElement, .since = 9});
}

}  // namespace onnxfold::movement
