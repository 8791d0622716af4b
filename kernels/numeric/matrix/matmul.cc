// MatMul, its two quantised forms, and Gemm.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/matrix/product.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

// Vector instructions do many products of floats in the time of one scalar operation.
int64_t ProductWork(OpContext& c, Expr depth) {
  constexpr int64_t kFloatProductsPerStep = 32;
  if (!depth.is_constant()) return kInt64Max;
  const bool vectors = IsFloat(c.out(0).dtype) && c.out(0).dtype != DType::kDouble;
  return SaturatingMul(c.OutCount(0), 1 + depth.value() / (vectors ? kFloatProductsPerStep : 1));
}

// The dims before a matrix's last two.
template <typename List>
List BatchDims(const List& dims) {
  return {dims.begin(), dims.end() - std::min<int64_t>(std::ssize(dims), 2)};
}

// Input 0 is the left operand, and `right` the other.
Outcome SetProductShape(OpContext& c, int right, DType type) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  RETURN_IF_ERROR(c.RequireRank(right, 1, kMaxRank));
  const Exprs& a = c.in(0).dims;
  const Exprs& b = c.in(right).dims;
  RETURN_IF_ERROR(c.RequireEqual(a.back(), b[b.size() < 2 ? 0 : b.size() - 2], "the inner dims"));
  ASSIGN_OR_RETURN(Exprs dims, c.BroadcastShapes(BatchDims(a), BatchDims(b)));
  if (a.size() > 1) dims.push_back(a[a.size() - 2]);
  if (b.size() > 1) dims.push_back(b.back());
  c.SetShape(0, type, std::move(dims));
  return Done();
}

// The sizes of a product whose operands have static shapes.
struct BatchedProduct {
  BatchedProduct(OpContext& c, int right) : a(c.Shape(0)), b(c.Shape(right)), out(c.OutShape(0)) {
    if (b.size() == 1) {
      b.push_back(1);
      out.push_back(1);
    }
    if (a.size() == 1) {
      a.insert(a.begin(), 1);
      out.insert(out.end() - 1, 1);
    }
  }

  template <typename T>
  void Run(const T* left, const T* right, std::span<T> result, int threads) const {
    if (result.empty()) return;
    ProductSize size{a[a.size() - 2], a.back(), b.back()};
    const auto multiply = [&](int64_t left_index, int64_t right_index, int64_t index) {
      MultiplyMatrices<T>({left + left_index * size.rows * size.depth, size.depth, 1},
                          {right + right_index * size.depth * size.columns, size.columns, 1}, size,
                          &result[index * size.rows * size.columns], threads);
    };
    if (b.size() == 2) {
      size.rows = std::ssize(result) / size.columns;
      return multiply(0, 0, 0);
    }
    const Walk lefts = Walk::Broadcasting(BatchDims(a), BatchDims(out));
    const Walk rights = Walk::Broadcasting(BatchDims(b), BatchDims(out));
    for (int64_t i = 0; i < lefts.count(); ++i) multiply(lefts.OffsetOf(i), rights.OffsetOf(i), i);
  }

  // With vectors made matrices.
  Ints a;
  Ints b;
  Ints out;
};

Outcome MatMul(OpContext& c) {
  RETURN_IF_ERROR(RequireOneType(c, 0, 2));
  RETURN_IF_ERROR(SetProductShape(c, 1, c.in(0).dtype));
  if (!c.EvaluateOrDefer(ProductWork(c, c.in(0).dims.back()))) return Done();
  WithWrappingType(c.in(0).dtype, [&]<typename T>(T) {
    BatchedProduct(c, 1).Run(c.Read<T>(0).data(), c.Read<T>(1).data(), c.Write<T>(0), c.options().threads);
  });
  return Done();
}

bool BroadcastsTo(std::span<const int64_t> from, std::span<const int64_t> to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

enum class Varies : uint8_t { kByRow, kByColumn };

// A scale or a zero point, for each element of a stack of matrices.
absl::StatusOr<Source> ParameterSource(OpContext& c, int input, Varies varies, const Ints& matrices) {
  Ints shape = c.Count(input) == 1 ? Ints{} : c.Shape(input);
  if (varies == Varies::kByRow && shape.size() == 1) shape.push_back(1);
  const size_t fixed = varies == Varies::kByRow ? 1 : 2;
  if (!BroadcastsTo(shape, matrices) || (shape.size() >= fixed && shape[shape.size() - fixed] != 1)) {
    return c.Invalid(
        "a scale or a zero point must be a scalar, or go with the rows of A or the columns of B");
  }
  return Source{c.ReadRaw(input), c.in(input).dtype, Walk::Broadcasting(shape, matrices)};
}

template <typename T>
absl::StatusOr<std::vector<T>> LessZeroPoint(OpContext& c, int input, int zero_point, Varies varies,
                                             const Ints& shape) {
  std::vector<T> values(c.Count(input));
  ConvertElements(c.in(input).dtype, c.ReadRaw(input), kDTypeOf<T>, values.data(), std::ssize(values));
  if (!c.has_input(zero_point)) return values;
  ASSIGN_OR_RETURN(const Source zeros, ParameterSource(c, zero_point, varies, shape));
  Reader<T> zero(zeros, 0);
  for (T& value : values) value -= zero.Next();
  return values;
}

bool EvaluateQuantizedProduct(OpContext& c, int right) {
  const int64_t elements = SaturatingAdd(SaturatingAdd(c.Count(0), c.Count(right)), c.OutCount(0));
  return c.Evaluate(ProductWork(c, c.in(0).dims.back())) && c.Fits(SaturatingMul(elements, sizeof(double)));
}

Outcome MatMulInteger(OpContext& c) {
  RETURN_IF_ERROR(SetProductShape(c, 1, DType::kInt32));
  if (!EvaluateQuantizedProduct(c, 1)) return Done();
  const BatchedProduct product(c, 1);
  ASSIGN_OR_RETURN(const auto a, LessZeroPoint<uint64_t>(c, 0, 2, Varies::kByRow, product.a));
  ASSIGN_OR_RETURN(const auto b, LessZeroPoint<uint64_t>(c, 1, 3, Varies::kByColumn, product.b));
  product.Run(a.data(), b.data(), c.Write<uint64_t>(0), c.options().threads);
  return Done();
}

Outcome QLinearMatMul(OpContext& c) {
  const DType type = c.in(7).dtype;
  RETURN_IF_ERROR(SetProductShape(c, 3, type));
  if (c.options().exact && c.InputsAreConstant()) {
    c.Withhold(Obstacle::kExact);
    return Done();
  }
  if (!EvaluateQuantizedProduct(c, 3)) return Done();
  if (c.Count(6) != 1 || c.Count(7) != 1) return Declined("its result has more than one scale");
  const BatchedProduct product(c, 3);
  ASSIGN_OR_RETURN(const auto a, LessZeroPoint<double>(c, 0, 2, Varies::kByRow, product.a));
  ASSIGN_OR_RETURN(const auto b, LessZeroPoint<double>(c, 3, 5, Varies::kByColumn, product.b));
  ASSIGN_OR_RETURN(const Source a_scales, ParameterSource(c, 1, Varies::kByRow, product.out));
  ASSIGN_OR_RETURN(const Source b_scales, ParameterSource(c, 4, Varies::kByColumn, product.out));
  const std::span<double> y = c.Write<double>(0);
  product.Run(a.data(), b.data(), y, c.options().threads);
  Reader<float> a_scale(a_scales, 0);
  Reader<float> b_scale(b_scales, 0);
  const float y_scale = c.Read<float>(6)[0];
  const double zero = c.Read<double>(7)[0];
  const Interval range = IsInteger(type) ? IntegerRange(type) : Interval{};
  for (double& value : y) {
    const float scaled = static_cast<float>(value) * (a_scale.Next() * b_scale.Next() / y_scale);
    value = IsInteger(type) ? std::clamp(std::rint(scaled) + zero, static_cast<double>(range.lo),
                                         static_cast<double>(range.hi))
                            : scaled + zero;
  }
  return Done();
}

template <typename T>
T AsFactor(float factor) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<int64_t>(factor);
  } else {
    return factor;
  }
}

template <typename T>
void ComputeGemm(OpContext& c, bool transpose_a, bool transpose_b, float alpha, float beta) {
  const std::span<T> y = c.Write<T>(0);
  if (y.empty()) return;
  const Ints b_shape = c.Shape(1);
  const int64_t depth = b_shape[transpose_b ? 1 : 0];
  const int64_t columns = b_shape[transpose_b ? 0 : 1];
  const int64_t rows = transpose_a ? c.Shape(0).back() : std::ssize(y) / columns;
  const T* a = c.Read<T>(0).data();
  const MatrixView<T> b{c.Read<T>(1).data(), transpose_b ? 1 : columns, transpose_b ? depth : 1};
  for (int64_t row = 0; row * columns < std::ssize(y); row += rows) {
    const MatrixView<T> left{a + row * depth, transpose_a ? 1 : depth, transpose_a ? rows : 1};
    MultiplyMatrices(left, b, {rows, depth, columns}, &y[row * columns], c.options().threads);
  }
  if (alpha != 1) {
    for (T& value : y) value *= AsFactor<T>(alpha);
  }
  if (!c.has_input(2) || beta == 0) return;
  const Source addends{c.ReadRaw(2), c.in(2).dtype, Walk::Broadcasting(c.Shape(2), c.OutShape(0))};
  Reader<T> addend(addends, 0);
  for (T& value : y) value += AsFactor<T>(beta) * addend.Next();
}

Outcome Gemm(OpContext& c) {
  RETURN_IF_ERROR(RequireOneType(c, 0, 3));
  // ONNX Runtime takes a vector for a row, where the specification before opset 29 has no answer.
  if (c.opset() < 29 && c.in(0).rank() == 1) return Declined("A is not a matrix");
  RETURN_IF_ERROR(c.RequireRank(0, 1, c.opset() < 29 ? 2 : kMaxRank));
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  const bool transpose_a = c.Int("transA", 0) != 0 && c.in(0).rank() > 1;
  const bool transpose_b = c.Int("transB", 0) != 0;
  Exprs dims = c.in(0).dims;
  if (transpose_a) std::swap(dims[dims.size() - 2], dims.back());
  const Expr depth = c.in(1).dims[transpose_b ? 1 : 0];
  RETURN_IF_ERROR(c.RequireEqual(dims.back(), depth, "the inner dims"));
  dims.back() = c.in(1).dims[transpose_b ? 0 : 1];
  const DType type = c.in(0).dtype;
  c.SetShape(0, type, std::move(dims));
  if (!c.InputsAreConstant()) return Done();
  if (c.has_input(2) && !BroadcastsTo(c.Shape(2), c.OutShape(0)))
    return c.Invalid("C must broadcast to the product");
  const float alpha = c.Float("alpha", 1);
  const float beta = c.Float("beta", 1);
  const auto whole = [](float factor) { return std::abs(factor) < 0x1p24F && factor == std::trunc(factor); };
  if (!IsFloat(type) && !(whole(alpha) && whole(beta))) return Declined("it scales integers by a fraction");
  if (!c.EvaluateOrDefer(ProductWork(c, depth))) return Done();
  WithWrappingType(type, [&]<typename T>(T) { ComputeGemm<T>(c, transpose_a, transpose_b, alpha, beta); });
  return Done();
}

}  // namespace

void RegisterMatrixProducts(Registry& registry) {
  registry.Add("Gemm", Gemm, {2, kKeepsType | kRounds});
  registry.Add("MatMul", MatMul, {2, kKeepsType | kRounds});
  registry.Add("MatMulInteger", MatMulInteger, {.required_inputs = 2});
  registry.Add("QLinearMatMul", QLinearMatMul, {.required_inputs = 8});
}

}  // namespace onnxfold::numeric
