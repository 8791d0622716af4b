// ONNX Runtime's fused and quantised matrix products.
#include <algorithm>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

// An operand's dims after its flags: one takes the rows from the first axis, and one swaps rows and columns.
Exprs OrientedDims(OpContext& c, int input, std::string_view batch_flag, std::string_view flag) {
  Exprs dims = c.in(input).dims;
  if (dims.size() < 2) return dims;
  if (c.Int(batch_flag, 0) != 0) std::rotate(dims.begin(), dims.begin() + 1, dims.end() - 1);
  if (c.Int(flag, 0) != 0) std::swap(dims[dims.size() - 2], dims.back());
  return dims;
}

// Of input 0 and input `kRight`, as MatMul has it.
template <int kRight>
Outcome MatrixProduct(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  RETURN_IF_ERROR(c.RequireRank(kRight, 1, kMaxRank));
  const Exprs a = OrientedDims(c, 0, "transBatchA", "transA");
  const Exprs b = OrientedDims(c, kRight, "transBatchB", "transB");
  const auto batch_of = [](const Exprs& dims) {
    return std::span(dims).first(std::max<size_t>(dims.size(), 2) - 2);
  };
  ASSIGN_OR_RETURN(Exprs dims, c.BroadcastShapes(batch_of(a), batch_of(b)));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  return Shaped(c, std::move(dims));
}

Outcome QGemm(OpContext& c) {
  constexpr int kResultZeroPoint = 8;
  // A scale for the result makes it an integer, of a type that only its zero point states.
  if (c.has_input(kResultZeroPoint - 1) && !c.has_input(kResultZeroPoint))
    return Declined("its type is not stated");
  c.out(0).dtype = c.has_input(kResultZeroPoint) ? c.in(kResultZeroPoint).dtype : DType::kFloat;
  return MatrixProduct<3>(c);
}

Outcome GemmFloat8(OpContext& c) {
  ASSIGN_OR_RETURN(c.out(0).dtype, NumberType(c, "dtype"));
  return MatrixProduct<1>(c);
}

Outcome MatMulInteger16(OpContext& c) {
  const bool is_unsigned = c.in(0).dtype == DType::kUint16 && c.in(1).dtype == DType::kUint16;
  c.out(0).dtype = is_unsigned ? DType::kUint32 : DType::kInt32;
  return MatrixProduct<1>(c);
}

Outcome WithColumns(OpContext& c, std::string_view attribute) {
  ASSIGN_OR_RETURN(const int64_t columns, PositiveInt(c, attribute));
  return WithLastDim(c, columns);
}

Outcome ByPackedWeight(OpContext& c) { return WithColumns(c, "N"); }

Outcome MatMulBnb4(OpContext& c) { return WithColumns(c, c.Int("transB", 1) != 0 ? "N" : "K"); }

// The weight has a row for each column of the result.
Outcome ByWeightRows(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  return WithLastDim(c, c.in(1).dims[0]);
}

Outcome MatMulFpQ4(OpContext& c) {
  ASSIGN_OR_RETURN(const Exprs weight, SizeList(c, 2, 2));
  return WithLastDim(c, weight[1]);
}

Outcome MatMulNBitsMlp(OpContext& c) {
  SetLike(c, 1, 0);
  return ByPackedWeight(c);
}

Outcome MatMulNBitsQkv(OpContext& c) {
  RETURN_IF_ERROR(WithColumns(c, "Nkv"));
  const Fact narrow = c.out(0);
  for (const int output : {1, 2}) c.SetShape(output, narrow.dtype, narrow.dims);
  SetLike(c, 3, 0);
  return WithColumns(c, "Nq");
}

constexpr ShapeRow kProductRows[] = {
    {"DynamicQuantizeMatMul", 3, MatrixProduct<1>},
    {"FusedGemm", 2, MatrixProduct<1>},
    {"FusedMatMul", 2, MatrixProduct<1>},
    {"FusedMatMulActivation", 2, MatrixProduct<1>},
    {"GemmFastGelu", 2, MatrixProduct<1>},
    {"GemmFloat8", 2, GemmFloat8, ShapeRow::kOwnType},
    {"MatMulBlockQuantizedFp4Weight", 4, ByWeightRows},
    {"MatMulBlockQuantizedFp8Weight", 3, ByWeightRows},
    {"MatMulBnb4", 3, MatMulBnb4},
    {"MatMulFpQ4", 3, MatMulFpQ4},
    {"MatMulInteger16", 2, MatMulInteger16, ShapeRow::kOwnType},
    {"MatMulIntegerToFloat", 4, MatrixProduct<1>, 2},
    {"MatMulNBits", 3, ByPackedWeight},
    {"MatMulNBitsMlp", 1, MatMulNBitsMlp},
    {"MatMulNBitsQLoRA", 3, ByPackedWeight},
    {"MatMulNBitsQkv", 1, MatMulNBitsQkv},
    {"MatMulPacked", 2, ByPackedWeight},
    {"QGemm", 4, QGemm, ShapeRow::kOwnType},
    {"QOrderedMatMul", 5, MatrixProduct<2>},
    {"TransposeMatMul", 2, MatrixProduct<1>},
};

}  // namespace

void RegisterContribProducts(Registry& registry) { RegisterShapes(registry, kMicrosoft, kProductRows); }

}  // namespace onnxfold::nn
