#include "kernels/movement/contents.h"

#include <algorithm>

#include "ir/expr_pool.h"
#include "kernels/movement/dims.h"

namespace onnxfold::movement {
namespace {

// The longest table that is scanned for a progression.
constexpr int64_t kMaxTable = int64_t{1} << 20;

// The formula of elements that are all equal, or that take equal steps along the one axis longer than 1.
Expr ProgressionOf(ExprPool& pool, const Fact& table) {
  const int64_t count = table.StaticCount();
  if (count < 1 || count > kMaxTable) return {};
  const auto* const long_axis = std::ranges::find(table.dims, Expr(count));
  if (table.elements.empty() && long_axis == table.dims.end()) return {};
  const Exprs values =
      table.elements.empty() ? ToExprs(table.IntConstants().value_or(Ints())) : table.elements;
  if (values.empty()) return {};
  const Expr step = count > 1 ? values[1] - values[0] : 0;
  for (int64_t i = 2; i < count; ++i) {
    if (values[i] - values[i - 1] != step) return {};
  }
  if (step == 0) return values[0];
  if (long_axis == table.dims.end()) return {};
  return values[0] + step * pool.Index(static_cast<int>(table.dims.end() - long_axis) - 1, count);
}

// The position in `from` of the element that a view with the dims `to` has at `position`.
Exprs OriginInView(std::span<const Expr> from, std::span<const Expr> to, std::span<const Expr> position) {
  Exprs origin(from.size(), 0);
  // Axes that both shapes share, at the front and at the back, keep their positions.
  size_t from_begin = 0;
  size_t to_begin = 0;
  while (from_begin < from.size() && to_begin < to.size()) {
    if (from[from_begin] == to[to_begin]) {
      origin[from_begin++] = position[to_begin++];
    } else if (from[from_begin] == 1) {
      ++from_begin;
    } else if (to[to_begin] == 1) {
      ++to_begin;
    } else {
      break;
    }
  }
  size_t from_end = from.size();
  size_t to_end = to.size();
  while (from_end > from_begin && to_end > to_begin && from[from_end - 1] == to[to_end - 1]) {
    origin[--from_end] = position[--to_end];
  }
  Expr offset = 0;
  for (size_t axis = to_begin; axis < to_end; ++axis) offset = offset * to[axis] + position[axis];
  for (size_t axis = from_end; axis > from_begin; --axis) {
    origin[axis - 1] = axis - 1 == from_begin ? offset : FloorMod(offset, from[axis - 1]);
    offset = FloorDiv(offset, from[axis - 1]);
  }
  return origin;
}

}  // namespace

Tensor SplatOf(const OpContext& c, int input) {
  const Fact& tensor = c.in(input);
  return c.InputsAreConstant() && c.Count(input) > kMaxElements ? tensor.splat : tensor.UniformValue();
}

Expr FormulaOf(OpContext& c, int input) {
  const Fact& tensor = c.in(input);
  if (!IsIntegerOrBool(tensor.dtype) || tensor.formula.known()) return tensor.formula;
  if (const Tensor splat = SplatOf(c, input)) {
    const std::optional<Ints> value = Fact::OfConstant(splat).IntConstants();
    return value ? (*value)[0] : Expr::Unknown();
  }
  return ProgressionOf(c.exprs(), tensor);
}

Exprs PositionsIn(OpContext& c, std::span<const Expr> dims) {
  const int rank = static_cast<int>(dims.size());
  Exprs positions(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (!dims[axis].known()) continue;
    positions[axis] = dims[axis] == 1 ? 0 : c.exprs().Index(rank - 1 - axis, dims[axis]);
  }
  return positions;
}

Expr FormulaAt(Expr formula, std::span<const Expr> position) {
  if (!HasIndex(formula)) return formula;
  return Substitute(formula, [&](const ExprNode& leaf) {
    if (!leaf.has_index) return Expr::Of(&leaf);
    if (leaf.kind != ExprKind::kIndex || leaf.constant >= std::ssize(position)) return Expr::Unknown();
    return position[position.size() - 1 - leaf.constant];
  });
}

bool WantsFormula(OpContext& c, int output) {
  const Fact& result = c.out(output);
  if (c.is_recipe() || !IsIntegerOrBool(result.dtype) || IsEmpty(result)) return false;
  const int64_t count = result.StaticCount();
  if (count < 0 || count > kMaxElements) return true;
  return !c.InputsAreConstant() && c.in(0).elements.empty();
}

void CarryContents(OpContext& c, int output, absl::FunctionRef<Exprs(Exprs)> origin) {
  if (c.is_recipe()) return;
  Fact& result = c.out(output);
  result.splat = SplatOf(c, 0);
  if (result.splat || !WantsFormula(c, output)) return;
  const Expr formula = FormulaOf(c, 0);
  result.formula = HasIndex(formula) ? FormulaAt(formula, origin(PositionsIn(c, result.dims))) : formula;
}

Outcome SetView(OpContext& c, Exprs dims) {
  const Fact& input = c.in(0);
  Fact& view = c.SetShape(0, input.dtype, std::move(dims));
  if (const std::optional<Ints> shape = view.StaticShape()) {
    const absl::StatusOr<int64_t> count = ElementCount(*shape);
    if (!count.ok()) return c.Invalid(Cat(count.status().message()));
    if (*count == input.StaticCount()) {
      if (input.constant) view.constant = input.constant.Reshaped(*shape);
      view.elements = input.elements;
      view.denominator = input.denominator;
      view.splat = input.splat;
      if (!input.formula.known() && (view.constant || !view.elements.empty())) return Done();
    }
  }
  CarryContents(c, 0, [&](const Exprs& position) { return OriginInView(input.dims, view.dims, position); });
  return Done();
}

}  // namespace onnxfold::movement
