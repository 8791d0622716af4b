// Einsum: a sum of products over every label that the result lacks.
#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/matrix/equation.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

constexpr int kMaxEinsumOperands = 64;

// Each operand is walked over `order`: the result's labels, and then the summed ones.
template <typename T>
void SumProducts(OpContext& c, const Equation& equation, const Ints& order, const Ints& dims, int64_t terms) {
  const Sink sink{c.WriteRaw(0), c.out(0).dtype, Walk::InOrder(c.OutCount(0))};
  std::vector<Source> sources;
  for (int i = 0; i < c.input_count(); ++i) {
    const Ints shape = c.Shape(i);
    const Ints steps = RowMajorStrides(shape);
    Ints strides(order.size(), 0);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] > 1)
        strides[std::ranges::find(order, equation.inputs[i][axis]) - order.begin()] += steps[axis];
    }
    sources.push_back({c.ReadRaw(i), c.in(i).dtype, Walk(dims, strides)});
  }
  const int64_t grain = kParallelGrain / std::max<int64_t>(terms, 1);
  ParallelFor(c.options().threads, sink.walk.count(), grain, [&](int64_t begin, int64_t end) {
    std::deque<Reader<T>> operands;
    for (const Source& source : sources) operands.emplace_back(source, begin * terms);
    Writer<T> out(sink, begin);
    for (int64_t i = begin; i < end; ++i) {
      T sum = 0;
      for (int64_t term = 0; term < terms; ++term) {
        T product = 1;
        for (Reader<T>& operand : operands) product *= operand.Next();
        sum = term == 0 ? product : sum + product;
      }
      out.Put(sum);
    }
    out.Flush();
  });
}

Outcome Einsum(OpContext& c) {
  RETURN_IF_ERROR(RequireAllInputs(c));
  RETURN_IF_ERROR(RequireOneType(c, 0, c.input_count()));
  Ints ranks;
  for (int i = 0; i < c.input_count(); ++i) ranks.push_back(c.in(i).rank());
  const absl::StatusOr<Equation> parsed = ParseEquation(c.String("equation"), ranks);
  if (!parsed.ok()) return c.Invalid(Cat(parsed.status().message()));
  const Equation& equation = *parsed;
  // Runtimes broadcast a dim of 1 under a letter too, so sharing one proves no two dims equal.
  std::array<Expr, kLabelCount> extents;
  extents.fill(1);
  std::array<std::optional<Expr>, kLabelCount> first_extents;
  Ints order = equation.output;
  for (int i = 0; i < c.input_count(); ++i) {
    for (int axis = 0; axis < c.in(i).rank(); ++axis) {
      const int64_t label = equation.inputs[i][axis];
      ASSIGN_OR_RETURN(const Exprs extent, c.BroadcastShapes({&extents[label], 1}, {&c.in(i).dims[axis], 1}));
      extents[label] = extent[0];
      if (!first_extents[label]) first_extents[label] = c.in(i).dims[axis];
      if (std::ranges::find(order, label) == order.end()) order.push_back(label);
    }
  }
  Exprs dims;
  for (const int64_t label : order) dims.push_back(extents[label]);
  const int64_t rank = std::ssize(equation.output);
  for (int axis = 0; axis < rank; ++axis) {
    // ONNX's inference takes a letter's first dim, even if that is a 1 which is broadcast.
    const bool is_letter = order[axis] >= 'A';
    if (!is_letter || first_extents[order[axis]] != Expr(1) || dims[axis] == 1) continue;
    if (!c.InputsAreConstant()) dims[axis] = Expr::Unknown();
    c.DisputeShape();
  }
  c.SetShape(0, c.in(0).dtype, {dims.begin(), dims.begin() + rank});
  if (!c.InputsAreConstant()) return Done();
  if (c.input_count() > kMaxEinsumOperands) return Declined("it has too many operands");
  const Ints sizes = *ToInts(dims);
  const int64_t terms = std::accumulate(sizes.begin() + rank, sizes.end(), int64_t{1}, SaturatingMul);
  if (!c.EvaluateOrDefer(
          SaturatingMul(c.OutCount(0), SaturatingAdd(SaturatingMul(terms, c.input_count()), 1))))
    return Done();
  if (IsFloat(c.in(0).dtype)) {
    SumProducts<double>(c, equation, order, sizes, terms);
  } else {
    SumProducts<uint64_t>(c, equation, order, sizes, terms);
  }
  return Done();
}

}  // namespace

void RegisterEinsum(Registry& registry) { registry.Add("Einsum", Einsum, {.traits = kKeepsType | kRounds}); }

}  // namespace onnxfold::numeric
