// Pad in all of its modes, and CenterCropPad.
#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };

absl::StatusOr<PadMode> ReadPadMode(OpContext& c) {
  const std::string_view mode = c.String("mode", "constant");
  if (mode == "constant") return PadMode::kConstant;
  if (mode == "edge") return PadMode::kEdge;
  if (mode == "reflect") return PadMode::kReflect;
  if (mode == "wrap") return PadMode::kWrap;
  return c.Invalid(Cat("mode ", mode, " is none of constant, edge, reflect and wrap"));
}

// The axes that a list of entries refers to: all, unless the operand names some. Empty if not known.
absl::StatusOr<std::optional<Ints>> ListedAxes(OpContext& c, const ListOperand<Ints>& operand) {
  if (operand.present && !operand.known) return std::nullopt;
  if (operand.present) return c.Axes(operand.values, c.in(0).rank());
  Ints axes(c.in(0).rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// The part of the input that is left after cropping, and its place in the output.
StridedPlan KeptPart(const Ints& shape, const Ints& padded, const Ints& before) {
  StridedPlan plan{.box = shape, .from = RowMajor(shape), .to = RowMajor(padded)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t skipped = -std::clamp<int64_t>(before[axis], -shape[axis], 0);
    const int64_t start = std::clamp<int64_t>(before[axis], 0, padded[axis]);
    plan.box[axis] = std::min(shape[axis] - skipped, padded[axis] - start);
    if (plan.box[axis] == 0) break;
    plan.from.offset += skipped * plan.from.strides[axis];
    plan.to.offset += start * plan.to.strides[axis];
  }
  return plan;
}

void PadWithValue(OpContext& c, Transfer& transfer, const Ints& before, const std::byte* value) {
  std::byte* const target = transfer.Target(0);
  Fill(target, c.OutCount(0), value, transfer.width());
  transfer.Copy(KeptPart(c.Shape(0), c.OutShape(0), before), transfer.Source(0), target);
}

// Which of `length` elements shows at a position outside them.
int64_t BorderOrigin(PadMode mode, int64_t position, int64_t length) {
  if (mode == PadMode::kEdge || length == 1) return std::clamp<int64_t>(position, 0, length - 1);
  const int64_t period = mode == PadMode::kWrap ? length : 2 * (length - 1);
  const int64_t phase = position - FloorQuotient(position, period) * period;
  return phase < length ? phase : period - phase;
}

// Copies the kept part, and then grows it along one axis after another, a slab at a time.
void PadWithBorder(OpContext& c, Transfer& transfer, const Ints& before, PadMode mode) {
  const Ints padded = c.OutShape(0);
  const StridedPlan kept = KeptPart(c.Shape(0), padded, before);
  std::byte* const target = transfer.Target(0);
  transfer.Copy(kept, transfer.Source(0), target);

  StridedPlan slab{.box = kept.box, .from = kept.to, .to = kept.to};
  int64_t corner = kept.to.offset;
  for (size_t axis = padded.size(); axis-- > 0;) {
    const int64_t stride = kept.to.strides[axis];
    const int64_t start = std::max<int64_t>(before[axis], 0);
    const int64_t length = kept.box[axis];
    slab.box[axis] = 1;
    for (int64_t position = -start; position < padded[axis] - start; ++position) {
      if (position >= 0 && position < length) continue;
      slab.from.offset = corner + BorderOrigin(mode, position, length) * stride;
      slab.to.offset = corner + position * stride;
      transfer.Copy(slab, target, target);
    }
    slab.box[axis] = padded[axis];
    corner -= start * stride;
  }
}

// The scalar that constant mode pads with, or null if it is not known.
Tensor PadValue(OpContext& c) {
  const DType type = c.in(0).dtype;
  if (c.has_input(2)) return c.in(2).UniformValue();
  if (!c.HasAttribute("value") || !IsFloat(type)) return Tensor::Copy(type, {}, Transfer::Zero());
  const float value = c.Float("value", 0);
  std::array<double, 1> converted{};
  ConvertElements(DType::kFloat, &value, type, converted.data(), 1);
  return Tensor::Copy(type, {}, converted.data());
}

Outcome CopyPadded(OpContext& c, const Ints& before, PadMode mode) {
  const std::optional<Ints> shape = c.in(0).StaticShape();
  const std::optional<Ints> padded = c.out(0).StaticShape();
  if (!shape || !padded || !ElementCount(*shape).ok() || !ElementCount(*padded).ok()) return Done();
  if (mode != PadMode::kConstant) {
    if (c.OutCount(0) > 0 && std::ranges::count(KeptPart(*shape, *padded, before).box, 0) > 0) {
      return c.Invalid("no element is left to repeat along an axis");
    }
    if (auto transfer = Transfer::Begin(c)) PadWithBorder(c, *transfer, before, mode);
  } else if (c.has_input(2)) {
    if (c.Count(2) != 1) return Done();
    if (auto transfer = Transfer::Begin(c, {0, 2})) PadWithValue(c, *transfer, before, transfer->Source(2));
  } else if (!c.HasAttribute("value")) {
    if (auto transfer = Transfer::Begin(c)) PadWithValue(c, *transfer, before, Transfer::Zero());
  } else if (c.InputsAreConstant()) {
    if (auto transfer = Transfer::Begin(c)) PadWithValue(c, *transfer, before, PadValue(c).Read().data());
  }
  return Done();
}

Outcome Pad(OpContext& c) {
  const Fact& input = c.in(0);
  ASSIGN_OR_RETURN(const PadMode mode, ReadPadMode(c));
  ListOperand<Exprs> pads = c.ExprOperand(1, "pads");
  if (!pads.present) return c.Invalid("it has no pads");
  ASSIGN_OR_RETURN(const std::optional<Ints> axes, ListedAxes(c, c.IntOperand(3)));
  if (!axes) {
    c.SetShape(0, input.dtype, Exprs(input.rank()));
    return Done();
  }
  if (!pads.known) pads.values.resize(2 * axes->size());
  if (pads.values.size() != 2 * axes->size()) return c.Invalid("pads needs two entries for each axis");

  Exprs dims = input.dims;
  Exprs before(input.rank(), 0);
  for (size_t i = 0; i < axes->size(); ++i) {
    const int64_t axis = (*axes)[i];
    before[axis] = pads.values[i];
    dims[axis] = dims[axis] + pads.values[i] + pads.values[axes->size() + i];
  }
  ASSIGN_OR_RETURN(dims, RequireSizes(c, dims, "a padded dim"));
  c.SetShape(0, input.dtype, std::move(dims));
  if (const Tensor splat = c.is_recipe() ? Tensor() : SplatOf(c, 0)) {
    if (mode != PadMode::kConstant || splat.Equals(PadValue(c))) c.SetSplat(0, splat);
  }
  const std::optional<Ints> numbers = ToInts(before);
  return numbers ? CopyPadded(c, *numbers, mode) : Done();
}

Outcome CenterCropPad(OpContext& c) {
  const Fact& input = c.in(0);
  ASSIGN_OR_RETURN(const std::optional<Ints> axes, ListedAxes(c, c.IntOperand(-1, "axes")));
  ListOperand<Exprs> operand = c.ExprOperand(1);
  if (!axes) return c.Invalid("axes must be a list of integers");
  if (!operand.known) operand.values.resize(axes->size());
  if (operand.values.size() != axes->size()) return c.Invalid("shape needs one entry for each axis");
  ASSIGN_OR_RETURN(const Exprs sizes, RequireSizes(c, operand.values, "a target dim"));
  Exprs dims = input.dims;
  for (size_t i = 0; i < sizes.size(); ++i) dims[(*axes)[i]] = sizes[i];
  c.SetShape(0, input.dtype, dims);

  std::optional<Transfer> transfer = Transfer::Begin(c);
  if (!transfer) return Done();
  Ints before;
  // Rounding toward zero leaves the odd element at the end, in a crop and in a pad.
  for (size_t axis = 0; axis < dims.size(); ++axis)
    before.push_back((dims[axis].value() - input.dims[axis].value()) / 2);
  PadWithValue(c, *transfer, before, Transfer::Zero());
  return Done();
}

}  // namespace

void RegisterPads(Registry& registry) {
  registry.Add("Pad", Pad, {.traits = kCopies | kKeepsType | kOneOperand});
  registry.Add("CenterCropPad", CenterCropPad,
               {.required_inputs = 2, .traits = kCopies | kKeepsType, .since = 18});
}

}  // namespace onnxfold::movement
