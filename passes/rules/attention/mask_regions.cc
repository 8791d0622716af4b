#include "passes/rules/attention/mask_regions.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/formats/convert.h"
#include "kernels/ranges/range_rules.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"

namespace onnxfold::attention {
namespace {

constexpr int64_t kLargestScannedTable = int64_t{1} << 24;
constexpr int kMostMaskNodes = 48;

Exprs MatrixOf(const Value& value) {
  const Exprs dims = WithRank(value.fact.dims, 2);
  return {dims.end() - 2, dims.end()};
}

// It reads the band of diagonals, and the columns, that the region may touch.
ValueRange RangeInTable(const Value& table, Region region) {
  const Tensor& tensor = table.fact.constant;
  const DType type = tensor.dtype();
  if (tensor.count() < 1 || tensor.count() > kLargestScannedTable ||
      !(IsCommonFloat(type) || type == DType::kBool || (IsPlainType(type) && BitWidth(type) == 8))) {
    return RangeOf(table.fact);
  }
  const Ints matrix = *ToInts(MatrixOf(table));
  const Interval band = RangeOf(region.key - region.query);
  const Interval columns = RangeOf(region.key);
  const Bytes bytes = tensor.Read();
  std::vector<double> numbers(static_cast<size_t>(matrix[1]));
  ValueRange range = {kInfinity, -kInfinity, false};
  for (int64_t line = 0; line < tensor.count() / matrix[1]; ++line) {
    const int64_t row = line % matrix[0];
    const int64_t first = std::max({SaturatingAdd(row, band.lo), columns.lo, int64_t{0}});
    const int64_t last = std::min({SaturatingAdd(row, band.hi), columns.hi, matrix[1] - 1});
    if (first > last) continue;
    const int64_t count = last - first + 1;
    ConvertElements(type, bytes.data() + (line * matrix[1] + first) * (BitWidth(type) / 8), DType::kDouble,
                    numbers.data(), count);
    for (const double number : std::span(numbers).first(static_cast<size_t>(count))) {
      if (std::isnan(number)) return {};
      range.least = std::min(range.least, number);
      range.greatest = std::max(range.greatest, number);
    }
  }
  return range.least <= range.greatest ? range : RangeOf(table.fact);
}

ValueRange RangeInFormula(const Fact& fact, Region region) {
  const Expr element = Substitute(fact.formula, [&](const ExprNode& leaf) {
    if (leaf.kind != ExprKind::kIndex) return leaf.has_index ? Expr::Unknown() : Expr::Of(&leaf);
    return leaf.constant == 0 ? region.key : leaf.constant == 1 ? region.query : Expr::Of(&leaf);
  });
  Fact there = Fact::OfShape(fact.dtype, {});
  const Truth truth = fact.dtype == DType::kBool && element.known() ? Prove(element) : Truth::kUnknown;
  there.formula = truth == Truth::kUnknown ? element : Expr(truth == Truth::kTrue ? 1 : 0);
  return RangeOf(there);
}

class RegionReader {
 public:
  // Of an operand that is broadcast to a matrix of `dims`.
  ValueRange Broadcast(const Value& value, std::span<const Expr> dims, Region region) {
    if (!value.fact.has_shape()) return RangeOf(value.fact);
    const Exprs own = MatrixOf(value);
    for (size_t i = 0; i < 2; ++i) {
      if (own[i] != 1 && !ProvenEqual(own[i], dims[i])) return RangeOf(value.fact);
    }
    return Read(value, {own[0] == 1 ? 0 : region.query, own[1] == 1 ? 0 : region.key});
  }

 private:
  ValueRange Read(const Value& value, Region region) {
    const Fact& fact = value.fact;
    if (fact.splat || --budget_ < 0) return RangeOf(fact);
    if (fact.constant) return RangeInTable(value, region);
    if (fact.formula.known() && IsIntegerOrBool(fact.dtype)) {
      if (const ValueRange range = RangeInFormula(fact, region); range.least == range.greatest) return range;
    }
    const Node* node = AnyProducerOf(&value);
    if (node == nullptr) return RangeOf(fact);
    if (node->Is("Expand") || (IsView(node) && ProvenEqual(MatrixOf(value), MatrixOf(*node->input(0)))))
      return Broadcast(*node->input(0), MatrixOf(value), region);
    if (node->Is("Slice")) return OfSlice(*node, region);
    if (node->Is("Trilu")) return OfTriangle(*node, region);
    return node->Has(kPointwise) ? OfPointwise(*node, region) : RangeOf(fact);
  }

  ValueRange OfSlice(const Node& slice, Region region) {
    const Value& data = *slice.input(0);
    const std::optional<Exprs> starts =
        slice.input(3) != nullptr ? slice.input(1)->fact.IntElements() : std::nullopt;
    const std::optional<Ints> axes = IntsOf(slice, "axes", 3);
    const std::optional<Ints> steps = IntsOf(slice, "steps", 4);
    if (!starts || !axes || axes->size() != starts->size() || !steps || !data.fact.has_shape() ||
        std::ranges::count(*steps, 1) != std::ssize(*steps)) {
      return RangeOf(data.fact);
    }
    const int rank = data.fact.rank();
    for (size_t i = 0; i < axes->size(); ++i) {
      const int axis = AxisIn((*axes)[i], rank).value_or(0);
      if (axis < rank - 2) continue;
      const Expr start = (*starts)[i] + (ProvenLt((*starts)[i], 0) ? data.fact.dims[axis] : 0);
      if (!ProvenLe(0, start)) return RangeOf(data.fact);
      Expr& position = axis == rank - 1 ? region.key : region.query;
      position = position + start;
    }
    return Read(data, region);
  }

  ValueRange OfTriangle(const Node& trilu, Region region) {
    const std::optional<Exprs> shift =
        trilu.input(1) != nullptr ? trilu.input(1)->fact.IntElements() : Exprs{0};
    if (!shift || shift->size() != 1) return RangeOf(trilu.output()->fact);
    const Expr above = region.key - region.query - shift->front();
    const Expr inside = IntOf(trilu, "upper", 1) != 0 ? above : -above;
    constexpr ValueRange kZero = {0, 0, false};
    if (ProvenLt(inside, 0)) return kZero;
    const ValueRange kept = Read(*trilu.input(0), region);
    return ProvenLe(0, inside) ? kept : Hull(kept, kZero);
  }

  // The op's own rule for ranges, on what its operands hold in the region.
  ValueRange OfPointwise(const Node& node, Region region) {
    const Value& result = *node.output();
    const RangeRule rule = FindRangeRule(*node.op);
    if (rule == nullptr || std::ranges::count(node.inputs(), nullptr) > 0) return RangeOf(result.fact);
    std::vector<Fact> facts;
    for (const Value* input : node.inputs())
      facts.push_back(ScalarIn(Broadcast(*input, MatrixOf(result), region), input->fact.dtype));
    std::vector<const Fact*> inputs;
    for (const Fact& fact : facts) inputs.push_back(&fact);
    const Call call = {.op = node.op, .attributes = node.attributes, .inputs = inputs};
    return RangeOf(ScalarIn(rule(RangeQuery(call, Fact::OfShape(result.fact.dtype, {}))), result.fact.dtype));
  }

  static Fact ScalarIn(const ValueRange& range, DType type) {
    Fact fact = Fact::OfShape(type, {});
    Narrow(fact, range);
    // Rounding outward would lose what tells a mask of minus infinity from one of the least number.
    if (IsFloat(type) && range.greatest == -kInfinity) fact.greatest = fact.least;
    return fact;
  }

  int budget_ = kMostMaskNodes;
};

}  // namespace

ScoreGrid::ScoreGrid(ExprPool& pool, Expr queries, Expr keys)
    : dims_{queries, keys}, query_(pool.Index(1, queries)), distance_(pool.Index(0, queries + keys)) {}

ValueRange ScoreGrid::RangeIn(const Value& mask, Region region) const {
  return RegionReader().Broadcast(mask, dims_, region);
}

}  // namespace onnxfold::attention
