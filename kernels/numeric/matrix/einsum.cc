// Einsum: a sum of products over every label that the result lacks.
#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "kernels/cpu/parallel.h"
#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

// A letter's label is its code. The dims of an ellipsis have the labels below 'A', with the last at 0.
constexpr int64_t kLabelCount = 128;
constexpr std::string_view kEllipsis = "...";
constexpr int kMaxEinsumOperands = 64;
static_assert(kMaxRank <= 'A');

struct Equation {
  std::vector<Ints> inputs;
  Ints output;
};

// The labels of a term whose ellipsis, if it has one, stands for that many dims.
std::optional<Ints> TermLabels(std::string_view term, int64_t ellipsis_rank) {
  if (ellipsis_rank < 0 || ellipsis_rank > kMaxRank) return std::nullopt;
  const size_t ellipsis = term.find(kEllipsis);
  Ints labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = ellipsis_rank - 1; label >= 0; --label) labels.push_back(label);
      i += kEllipsis.size() - 1;
    } else if (absl::ascii_isalpha(term[i])) {
      labels.push_back(term[i]);
    } else {
      return std::nullopt;
    }
  }
  return labels;
}

absl::StatusOr<Equation> ParseEquation(OpContext& c) {
  std::string text(c.String("equation"));
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view terms = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(terms, ',') + 1 != c.input_count())
    return c.Invalid("the equation must have a term for each input");
  Equation equation;
  std::array<int64_t, kLabelCount> uses{};
  int64_t ellipsis_rank = 0;
  for (int i = 0; i < c.input_count(); ++i) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const int64_t spare = term.find(kEllipsis) == std::string_view::npos
                              ? 0
                              : c.in(i).rank() - std::ssize(term) + std::ssize(kEllipsis);
    std::optional<Ints> labels = TermLabels(term, spare);
    if (!labels || std::ssize(*labels) != c.in(i).rank())
      return c.Invalid("a term must have a letter for each dim of its input");
    ellipsis_rank = std::max(ellipsis_rank, spare);
    for (const int64_t label : *labels) ++uses[label];
    equation.inputs.push_back(*std::move(labels));
  }
  std::string result(arrow == std::string::npos ? kEllipsis : std::string_view(text).substr(arrow + 2));
  for (char letter = 'A'; arrow == std::string::npos && letter <= 'z'; ++letter) {
    if (uses[letter] == 1) result += letter;
  }
  std::optional<Ints> labels = TermLabels(result, ellipsis_rank);
  if (!labels ||
      !std::ranges::all_of(*labels, [&](int64_t label) { return std::exchange(uses[label], 0) > 0; })) {
    return c.Invalid("the result's term must name letters of the inputs, each once");
  }
  equation.output = *std::move(labels);
  return equation;
}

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
  ASSIGN_OR_RETURN(const Equation equation, ParseEquation(c));
  // Runtimes broadcast a dim of 1 under a letter too, so sharing one proves no two dims equal.
  std::array<Expr, kLabelCount> extents;
  extents.fill(1);
  Ints order = equation.output;
  for (int i = 0; i < c.input_count(); ++i) {
    for (int axis = 0; axis < c.in(i).rank(); ++axis) {
      const int64_t label = equation.inputs[i][axis];
      ASSIGN_OR_RETURN(const Exprs extent, c.BroadcastShapes({&extents[label], 1}, {&c.in(i).dims[axis], 1}));
      extents[label] = extent[0];
      if (std::ranges::find(order, label) == order.end()) order.push_back(label);
    }
  }
  Exprs dims;
  for (const int64_t label : order) dims.push_back(extents[label]);
  const int64_t rank = std::ssize(equation.output);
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
