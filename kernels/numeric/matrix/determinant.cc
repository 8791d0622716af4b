// Det, by Gaussian elimination with partial pivoting, in double.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

double EliminateToDeterminant(std::span<double> matrix, int64_t order) {
  const auto row = [&](int64_t i) { return matrix.subspan(i * order, order); };
  double determinant = 1;
  for (int64_t k = 0; k < order; ++k) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < order; ++i) {
      if (std::abs(row(i)[k]) > std::abs(row(pivot)[k])) pivot = i;
    }
    if (row(pivot)[k] == 0) return 0;
    if (pivot != k) {
      std::ranges::swap_ranges(row(k), row(pivot));
      determinant = -determinant;
    }
    determinant *= row(k)[k];
    for (int64_t i = k + 1; i < order; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for (int64_t j = k + 1; j < order; ++j) row(i)[j] -= factor * row(k)[j];
    }
  }
  return determinant;
}

Outcome Det(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  const Exprs& dims = c.in(0).dims;
  RETURN_IF_ERROR(c.RequireEqual(dims[dims.size() - 2], dims.back(), "the last two dims"));
  c.SetShape(0, c.in(0).dtype, {dims.begin(), dims.end() - 2});
  RETURN_IF_ERROR(RequireFloat(c));
  if (!c.InputsAreConstant()) return Done();
  const int64_t order = dims.back().value();
  if (!c.Evaluate(SaturatingAdd(SaturatingMul(c.Count(0), order), c.OutCount(0)))) return Done();
  const Source matrices{c.ReadRaw(0), c.in(0).dtype, Walk::InOrder(c.Count(0))};
  Reader<double> in(matrices, 0);
  std::vector<double> matrix(std::min(order * order, c.Count(0)));
  for (double& determinant : c.Write<double>(0)) {
    std::ranges::generate(matrix, [&] { return in.Next(); });
    if (!std::ranges::all_of(matrix, [](double x) { return std::isfinite(x); }))
      return Declined("a matrix is not finite");
    determinant = EliminateToDeterminant(matrix, order);
  }
  return Done();
}

}  // namespace

void RegisterDeterminant(Registry& registry) { registry.Add("Det", Det, {.traits = kKeepsType | kRounds}); }

}  // namespace onnxfold::numeric
