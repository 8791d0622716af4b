// Slice, with the diagnostics of an invalid one.
#include <algorithm>
#include <numeric>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/strided/slice_bounds.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

class Slicer {
 public:
  explicit Slicer(OpContext& c)
      : c_(c),
        input_(c.in(0)),
        starts_(c.ExprOperand(1, "starts")),
        ends_(c.ExprOperand(2, "ends")),
        axes_(c.IntOperand(3, "axes")),
        steps_(c.ExprOperand(4)),
        dims_(input_.rank()),
        first_(input_.rank(), 0),
        step_(input_.rank(), 1) {}

  Outcome Run() {
    if (!starts_.present || !ends_.present) return Invalid("coordinate", "starts and ends must be given");
    if (!FindAxes()) {
      c_.SetShape(0, input_.dtype, dims_);
      return Done();
    }
    RETURN_IF_ERROR(CheckLists());
    RETURN_IF_ERROR(ClampAxes());
    c_.SetShape(0, input_.dtype, dims_);
    if (disputed_) return Declined("runtimes and the spec disagree on a backward Slice that ends at INT_MAX");
    CarryContents(c_, 0, [&](Exprs position) {
      for (int axis = 0; axis < input_.rank(); ++axis)
        position[axis] = first_[axis] + position[axis] * step_[axis];
      return position;
    });
    if (ToInts(first_) && ToInts(dims_)) TransferStrided(c_, [&] { return Plan(); });
    return Done();
  }

 private:
  // False if the axes are not known. Otherwise each list that is absent or unknown gets its entries.
  bool FindAxes() {
    if (axes_.present && !axes_.known) return false;
    if (!axes_.present) {
      if (!starts_.known) return false;
      axes_.values.resize(starts_.values.size());
      std::iota(axes_.values.begin(), axes_.values.end(), 0);
    }
    const size_t count = axes_.values.size();
    if (!starts_.known) starts_.values.resize(count);
    if (!ends_.known) ends_.values.resize(count);
    if (!steps_.known) steps_.values.assign(count, steps_.present ? Expr::Unknown() : 1);
    return true;
  }

  Outcome CheckLists() {
    const size_t count = axes_.values.size();
    if (input_.rank() == 0) return Invalid("source shape", "a scalar has no axis to slice");
    if (starts_.values.size() != count || ends_.values.size() != count || steps_.values.size() != count) {
      return Invalid("coordinate", "starts, ends, axes and steps must be equally long");
    }
    if (count > input_.dims.size()) {
      return Invalid("source shape", Cat(count, " axes are sliced, but the source has ", input_.rank()));
    }
    return Done();
  }

  Outcome ClampAxes() {
    const int rank = input_.rank();
    Ints sliced;
    for (const int64_t axis : axes_.values) {
      if (axis < -rank || axis >= rank) {
        return Invalid("coordinate", Cat("axis ", axis, " is out of range for rank ", rank));
      }
      const int64_t position = axis < 0 ? axis + rank : axis;
      if (std::ranges::count(sliced, position) > 0)
        return Invalid("coordinate", Cat("axis ", axis, " is repeated"));
      sliced.push_back(position);
    }
    dims_ = input_.dims;
    for (size_t i = 0; i < sliced.size(); ++i)
      ClampAxis(sliced[i], starts_.values[i], ends_.values[i], steps_.values[i]);
    if (std::ranges::count(steps_.values, Expr(0)) > 0) return Invalid("slice shape", "a step must not be 0");
    return Done();
  }

  void ClampAxis(int64_t axis, Expr start, Expr end, Expr step) {
    SliceExtent extent;
    if (step.is_constant() && step != 0) {
      step_[axis] = step.value();
      extent = ClampSlice(input_.dims[axis], start, end, step.value());
      const bool is_disputed = IsDisputedEnd(end, step.value());
      disputed_ |= is_disputed;
      if (is_disputed && input_.dims[axis].is_constant()) c_.DisputeInput(2);
    }
    first_[axis] = extent.first;
    dims_[axis] = AsSize(c_, extent.count);
  }

  StridedPlan Plan() {
    StridedPlan plan{.box = c_.OutShape(0), .from = RowMajor(c_.Shape(0)), .to = RowMajor(c_.OutShape(0))};
    for (int axis = 0; axis < input_.rank(); ++axis) {
      plan.from.offset += first_[axis].value() * plan.from.strides[axis];
      if (plan.box[axis] > 1) plan.from.strides[axis] *= step_[axis];
    }
    return plan;
  }

  Outcome Invalid(std::string check, std::string rule) {
    std::string coordinates = Cat("starts ", starts_.values, ", ends ", ends_.values, ", axes ", axes_.values,
                                  ", steps ", steps_.values);
    return c_.Invalid(std::move(rule), std::move(check),
                      {{"source shape", Cat(input_.dims)},
                       {"coordinates", std::move(coordinates)},
                       {"slice shape", Cat(dims_)}});
  }

  OpContext& c_;
  const Fact& input_;
  ListOperand<Exprs> starts_;
  ListOperand<Exprs> ends_;
  ListOperand<Ints> axes_;
  ListOperand<Exprs> steps_;
  // For each axis of the input.
  Exprs dims_;
  Exprs first_;
  Ints step_;
  bool disputed_ = false;
};

Outcome Slice(OpContext& c) { return Slicer(c).Run(); }

}  // namespace

void RegisterSlice(Registry& registry) {
  registry.Add("Slice", Slice, {.traits = kCopies | kKeepsType | kOneOperand});
}

}  // namespace onnxfold::movement
