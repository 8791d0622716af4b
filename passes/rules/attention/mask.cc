#include "passes/rules/attention/mask.h"

#include <algorithm>
#include <array>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/mask_regions.h"
#include "passes/rules/attention/strided.h"

namespace onnxfold::attention {
namespace {

// So far below the others, a score's exponential is 0 in float.
constexpr double kVanishingGap = 128;

// Whether `value` holds only minus infinity and numbers of that size.
bool IsModestOrMinusInfinity(const Value& value, double size) {
  const ValueRange range = RangeOf(value.fact);
  if (!range.may_be_nan && (range.Within(-size, size) || range.greatest == -kInfinity)) return true;
  const Node* node = AnyProducerOf(&value);
  if (node != nullptr && (IsView(node) || node->Is("Expand"))) node = AnyProducerOf(node->input(0));
  if (node == nullptr || !node->Is("Where")) return false;
  return std::ranges::all_of(node->inputs().subspan(1), [&](const Value* choice) {
    const std::optional<double> number = UniformNumber(choice);
    return number && (*number == -kInfinity || std::abs(*number) <= size);
  });
}

// Whether no mask takes the region's key from its query. `size` then bounds what they add to its score.
bool KeepsRegion(const ScoreGrid& grid, const Block& block, Region region, double& size) {
  size = 0;
  for (const ScoreStep& step : block.steps) {
    if (step.kind == ScoreStep::kScale) size *= step.number;
    if (step.operand == nullptr) continue;
    const ValueRange range = grid.RangeIn(*step.operand, region);
    if (step.is_choice() ? !IsAlways(range, step.kind == ScoreStep::kKeep ? 1 : 0) : !range.is_finite())
      return false;
    if (step.is_bias()) size += range.magnitude();
  }
  return size < LargestFinite(block.product->output()->fact.dtype) / 2;
}

// A bound on the scores, at each step, without their masks. It is infinite if one may be NaN.
double SizeOfScores(const Block& block) {
  const ValueRange product = RangeOf(block.product->output()->fact);
  double size = product.is_finite() ? product.magnitude() : kInfinity;
  for (const ScoreStep& step : block.steps) {
    if (step.kind == ScoreStep::kScale) size *= std::max(step.number, 1.0);
  }
  return size;
}

// A value that broadcasts against scores of the shape `from`, for the same scores under the shape `to`.
Value* Reframe(const DimSpeller& speller, Value* value, const Exprs& from, const Exprs& to) {
  if (value == nullptr) return nullptr;
  const int rank = static_cast<int>(std::max(from.size(), to.size()));
  if (ProvenEqual(WithRank(from, rank), WithRank(to, rank)) && value->fact.dims.size() <= to.size())
    return value;
  const Exprs own = WithRank(value->fact.dims, static_cast<int>(from.size()));
  const auto lead = [](const Exprs& dims) { return std::span(dims).first(dims.size() - 2); };
  Strided view(lead(own));
  bool is_view = view.RepeatTo(lead(from));
  view.Reshape(lead(to));
  const std::optional<std::vector<Runs>> axes = is_view ? view.Axes() : std::nullopt;
  Exprs dims = to;
  std::copy(own.end() - 2, own.end(), dims.end() - 2);
  Exprs narrow = dims;
  is_view = axes.has_value();
  for (size_t i = 0; is_view && i < axes->size(); ++i) {
    const ptrdiff_t repeated = std::ranges::count((*axes)[i], Expr(0), &Run::stride);
    if (repeated > 0) narrow[i] = 1;
    is_view = repeated == 0 || repeated == std::ssize((*axes)[i]);
  }
  if (is_view) return speller.View(value, narrow);
  Exprs wide = from;
  std::fill(wide.end() - 2, wide.end(), 1);
  return speller.View(speller.Expand(value, wide), dims);
}

// With `assumes`, a large finite bias counts as minus infinity.
bool IsCausal(const ScoreGrid& grid, const Value& mask, Expr offset, bool assumes) {
  const bool is_bool = mask.fact.dtype == DType::kBool;
  if (!IsAlways(grid.RangeIn(mask, grid.UpToDiagonal(offset)), is_bool ? 1 : 0)) return false;
  const ValueRange beyond = grid.RangeIn(mask, grid.BeyondDiagonal(offset));
  if (is_bool) return IsAlways(beyond, 0);
  return !beyond.may_be_nan && beyond.greatest <= (assumes ? kMaskingBias : -kInfinity);
}

// The mask's other terms, which may be none. No value if no term is causal.
std::optional<Value*> WithoutCausalTerm(Rewriter& rewriter, const ScoreGrid& grid, Value* mask, Expr offset,
                                        int depth) {
  if (IsCausal(grid, *mask, offset, rewriter.settings().fuse_attention)) return nullptr;
  const Node* node = depth > 0 ? AnyProducerOf(mask) : nullptr;
  if (node != nullptr && node->Is("Expand"))
    return WithoutCausalTerm(rewriter, grid, node->input(0), offset, depth - 1);
  if (node == nullptr || !IsAnyOf(*node, {"Add", "And"})) return std::nullopt;
  for (const auto& [term, other] : EitherOrder(*node)) {
    if (const std::optional<Value*> rest = WithoutCausalTerm(rewriter, grid, term, offset, depth - 1))
      return *rest == nullptr ? other : rewriter.EmitLike(*node, {*rest, other});
  }
  return std::nullopt;
}

}  // namespace

std::string DoubtAboutMasks(ExprPool& pool, const Block& block) {
  const Fact& scores = block.product->output()->fact;
  const double largest = LargestFinite(scores.dtype);
  const double size = SizeOfScores(block);
  const auto any_step = [&](auto test) { return std::ranges::any_of(block.steps, test); };
  // Attention adds its mask, which passes a NaN on, and never turns one into 0.
  if ((block.zeroes_nan || any_step([](const ScoreStep& step) { return step.is_choice(); })) &&
      !(size < largest / 4))
    return "a score may be NaN or infinite";
  if (any_step(
          [&](const ScoreStep& step) { return step.is_bias() && step.operand->fact.dtype != scores.dtype; }))
    return "a bias is more precise than its scores";
  if (any_step([](const ScoreStep& step) { return step.kind == ScoreStep::kFloor; }))
    return "its scores are clamped";
  if (block.zeroes_masked) return "a masked key may still have some weight";

  const ScoreGrid grid(pool, scores.dims.end()[-2], scores.dims.back());
  double all_biases = 0;
  for (const ScoreStep& step : block.steps) {
    if (step.kind == ScoreStep::kScale && all_biases > 0) all_biases *= std::max(step.number, 1.0);
    if (!step.is_bias()) continue;
    const ValueRange range = RangeOf(step.operand->fact);
    const double raises = step.kind == ScoreStep::kAdd ? range.greatest : -range.least;
    all_biases += range.may_be_nan ? kInfinity : std::max(raises, 0.0);
  }
  if (block.zeroes_nan && !(all_biases < largest / 4)) return "a bias may be NaN or infinite";
  const bool is_scaled_late = [&] {
    const auto first =
        std::ranges::find_if(block.steps, [](const ScoreStep& step) { return step.is_choice(); });
    return std::any_of(first, block.steps.end(),
                       [](const ScoreStep& step) { return step.kind == ScoreStep::kScale; });
  }();

  const Expr surplus = grid.dims()[1] - grid.dims()[0];
  std::vector<Region> witnesses = {grid.FirstKey()};
  if (ProvenLe(0, surplus)) witnesses.insert(witnesses.end(), {grid.Diagonal(surplus), grid.Diagonal(0)});
  for (const Region& region : witnesses) {
    double biases = 0;
    if (!KeepsRegion(grid, block, region, biases)) continue;
    // A score that is replaced by a number must vanish beside the kept one, as must one that gets it added.
    const bool may_count = any_step([&](const ScoreStep& step) {
      return step.is_choice() && step.number > -kInfinity &&
             (is_scaled_late ||
              !(std::max(step.number, -largest) < -(2 * size + biases + all_biases + kVanishingGap)));
    });
    return may_count ? "a masked key may still have some weight" : "";
  }
  // A row of minus infinity is NaN, and then 0, as it is in Attention.
  const bool masks_wholly = !any_step([&](const ScoreStep& step) {
    if (step.is_choice()) return step.number > -kInfinity;
    if (step.kind == ScoreStep::kScale) return step.number > 1;
    return step.kind == ScoreStep::kSubtract ||
           (step.is_bias() && !IsModestOrMinusInfinity(*step.operand, largest / 64));
  });
  return block.zeroes_nan && masks_wholly ? "" : "a query may have all of its keys masked";
}

std::optional<Value*> EmitMask(const DimSpeller& speller, const Block& block, const Exprs& scores) {
  Rewriter& rewriter = speller.rewriter();
  const DType type = block.product->output()->fact.dtype;
  const auto number = [&](double value) {
    return rewriter.Constant(RealTensor(
        type, {}, std::array{std::max(value, value == -kInfinity ? value : -LargestFinite(type))}));
  };
  // The terms meet under the shape that has the most axes, where each repeats least.
  Exprs frame;
  int terms = 0;
  for (const ScoreStep& step : block.steps) {
    if (step.operand == nullptr) continue;
    ++terms;
    if (step.node->output()->fact.dims.size() > frame.size()) frame = step.node->output()->fact.dims;
  }
  if (terms == 0) return nullptr;

  Value* mask = nullptr;
  for (const ScoreStep& step : block.steps) {
    if (step.kind == ScoreStep::kScale && mask != nullptr && mask->fact.dtype == type)
      mask = rewriter.Emit("Mul", {mask, number(step.number)});
    if (step.operand == nullptr) continue;
    Value* term = Reframe(speller, step.operand, step.node->output()->fact.dims, frame);
    if (term == nullptr) return std::nullopt;
    if (step.kind == ScoreStep::kKeep && terms == 1) {
      mask = term;
    } else if (block.zeroes_masked && terms == 1) {
      mask = rewriter.Emit("Not", {term});
    } else if (step.is_choice()) {
      std::array<Value*, 3> inputs = {term, mask != nullptr ? mask : number(0),
                                      number(block.zeroes_masked ? -LargestFinite(type) : step.number)};
      if (step.kind == ScoreStep::kDrop) std::swap(inputs[1], inputs[2]);
      mask = rewriter.Emit("Where", inputs);
    } else {
      if (term->fact.dtype != type)
        term = rewriter.Emit("Cast", {term}, {IntAttribute("to", static_cast<int64_t>(type))});
      if (step.kind == ScoreStep::kSubtract) term = rewriter.Emit("Neg", {term});
      mask = mask != nullptr ? rewriter.Emit("Add", {mask, term}) : term;
    }
  }
  // ONNX Runtime broadcasts a mask along the batch and the heads alone.
  mask = speller.Expand(Reframe(speller, mask, frame, scores), std::span(scores).last(2));
  return mask != nullptr ? std::optional(mask) : std::nullopt;
}

// Sound: `is_causal` adds minus infinity to the scores of the keys after the query's own, and 0 to the
// others.
bool RecogniseCausalMask(Rewriter& rewriter, Node& attention) {
  constexpr int kDeepestTerm = 4;
  Value* mask = attention.input(3);
  if (mask == nullptr || !mask->fact.has_shape() || IntOf(attention, "is_causal", 0) != 0) return false;
  const Expr queries = attention.input(0)->fact.dims.end()[-2];
  const Expr new_keys = attention.input(1)->fact.dims.end()[-2];
  const Expr cached = attention.input(4) != nullptr ? attention.input(4)->fact.dims[2] : 0;
  // ONNX Runtime lets a single query see all new keys after a cache. From opset 24, a short mask is padded.
  if ((attention.input(4) != nullptr && !ProvenEqual(queries, new_keys)) ||
      !ProvenEqual(WithRank(mask->fact.dims, 1).back(), cached + new_keys)) {
    return false;
  }
  const ScoreGrid grid(rewriter.model().exprs, queries, cached + new_keys);
  const std::optional<Value*> rest = WithoutCausalTerm(rewriter, grid, mask, cached, kDeepestTerm);
  if (!rest) return false;
  // Runtimes add two masks with a finite number in place of minus infinity.
  if (*rest != nullptr && !rewriter.settings().fuse_attention) return false;
  const DimSpeller speller(rewriter, attention, {attention.input(0), attention.input(1), attention.input(4)});
  Value* others = speller.Expand(*rest, grid.dims());
  if (*rest != nullptr && others == nullptr) return false;
  rewriter.SetInput(attention, 3, others);
  rewriter.SetAttribute(attention, IntAttribute("is_causal", 1));
  return true;
}

}  // namespace onnxfold::attention
