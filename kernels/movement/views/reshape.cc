// Reshape: the dims that a target gives, and what its success proves.
#include <algorithm>

#include "ir/expr_pool.h"
#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"

namespace onnxfold::movement {
namespace {

// The input's dims over the target's.
struct DimRatio {
  Exprs numerator;
  Exprs denominator;
};

// Takes out the dims that both sides have and that `may_cancel` accepts.
DimRatio CancelDims(Exprs numerator, std::span<const Expr> denominator, bool (*may_cancel)(Expr)) {
  DimRatio ratio{.numerator = std::move(numerator)};
  for (const Expr dim : denominator) {
    auto* const twin = std::ranges::find(ratio.numerator, dim);
    if (twin != ratio.numerator.end() && may_cancel(dim)) {
      ratio.numerator.erase(twin);
    } else {
      ratio.denominator.push_back(dim);
    }
  }
  return ratio;
}

Expr Quotient(Expr dividend, Expr divisor) {
  const std::optional<Expr> exact = ExactQuotient(dividend, divisor);
  return exact ? *exact : FloorDiv(dividend, divisor);
}

Expr ProductOfNonZero(std::span<const Expr> dims) {
  Expr product = 1;
  for (const Expr dim : dims) product = product * Max(dim, 1);
  return product;
}

class ReshapeSolver {
 public:
  ReshapeSolver(OpContext& c, Exprs target)
      : c_(c), input_(c.in(0)), target_(std::move(target)), allow_zero_(c.Int("allowzero", 0) != 0) {}

  absl::StatusOr<Exprs> Solve() {
    RETURN_IF_ERROR(FindMinusOne());
    for (size_t axis = 0; axis < target_.size(); ++axis) {
      ASSIGN_OR_RETURN(const Expr dim, DimAt(axis));
      dims_.push_back(dim);
    }
    if (input_.has_shape()) RETURN_IF_ERROR(minus_one_ ? InferMinusOne() : KeepCount());
    return dims_;
  }

 private:
  Outcome FindMinusOne() {
    for (size_t axis = 0; axis < target_.size(); ++axis) {
      target_[axis] = AsSize(c_, target_[axis]);
      if (ProvenLt(target_[axis], -1)) return c_.Fails(Cat("the target ", target_, " has a dim below -1"));
      if (target_[axis] != -1) continue;
      if (minus_one_) return c_.Fails(Cat("the target ", target_, " has more than one -1"));
      minus_one_ = axis;
    }
    return Done();
  }

  // Whether no dim beside the -1 can be 0: runtimes fail on dividing by their product.
  bool DividesByTheRest() const { return minus_one_ && !allow_zero_; }

  // Unknown for an entry that is -1, or may be.
  absl::StatusOr<Expr> DimAt(size_t axis) {
    const Expr entry = target_[axis];
    if (axis == minus_one_ || !entry.known()) return Expr::Unknown();
    if (IsPositive(entry)) return entry;
    if (minus_one_) {
      RETURN_IF_ERROR(c_.RequireLe(0, entry, "zero and a target dim beside -1"));
    } else if (!ProvenLe(0, entry)) {
      return Expr::Unknown();
    }
    if (allow_zero_) return entry;
    if (!input_.has_shape()) return Expr::Unknown();
    if (axis >= input_.dims.size()) {
      RETURN_IF_ERROR(c_.RequireLe(1, entry, "1 and a target dim past the input's rank"));
      return entry;
    }
    const Expr copied = input_.dims[axis];
    const Expr dim = ZeroImpliesZero(entry, copied) ? entry : Select(Eq(entry, 0), copied, entry);
    if (DividesByTheRest()) RETURN_IF_ERROR(c_.RequireLe(1, dim, "1 and a dim beside -1"));
    return dim;
  }

  Exprs DimsBeside(size_t axis) const {
    Exprs others = dims_;
    others.erase(others.begin() + axis);
    return others;
  }

  Outcome InferMinusOne() {
    const Exprs others = DimsBeside(*minus_one_);
    if (!std::ranges::all_of(others, &Expr::known)) return Done();
    const DimRatio ratio = CancelDims(input_.dims, others, [](Expr /*dim*/) { return true; });
    const Expr dividend = Product(ratio.numerator);
    const Expr divisor = Product(ratio.denominator);
    if (divisor.is_constant() && divisor.value() > 1) {
      RETURN_IF_ERROR(
          c_.RequireEqual(FloorMod(dividend, divisor), 0,
                          "the remainder of the element count by the target's other dims, and 0"));
    }
    Expr& inferred = dims_[*minus_one_];
    inferred = Quotient(dividend, divisor);
    if (DividesByTheRest() || AllPositive(others)) return Done();

    // The spec leaves a -1 beside a true 0 undefined. ONNX Runtime leaves the zeros out of both products.
    if (std::ranges::count(others, Expr(0)) > 0) {
      inferred = Expr::Unknown();
      c_.DisputeInput(1);
      return Done();
    }
    const Expr without_zeros =
        Quotient(ProductOfNonZero(ratio.numerator), ProductOfNonZero(ratio.denominator));
    if (without_zeros != inferred) inferred = Select(Eq(Product(others), 0), without_zeros, inferred);
    return Done();
  }

  // A 0 that copies a positive dim gives a positive dim too.
  bool GivesPositiveDim(size_t axis) const {
    if (IsPositive(dims_[axis])) return true;
    return dims_[axis].known() && !allow_zero_ && axis < input_.dims.size() && IsPositive(input_.dims[axis]);
  }

  Outcome KeepCount() {
    Ints doubtful;
    for (size_t axis = 0; axis < dims_.size(); ++axis) {
      if (!GivesPositiveDim(axis)) doubtful.push_back(static_cast<int64_t>(axis));
    }
    if (doubtful.empty()) RETURN_IF_ERROR(RequireElements(input_.dims));
    if (AllPositive(input_.dims)) RETURN_IF_ERROR(RequireElements(dims_));
    if (doubtful.size() == 1 && dims_[doubtful[0]] != target_[doubtful[0]]) SolveFromCount(doubtful[0]);

    if (!std::ranges::all_of(dims_, &Expr::known)) return Done();
    const DimRatio ratio = CancelDims(input_.dims, dims_, IsPositive);
    return c_.RequireEqual(Product(ratio.numerator), Product(ratio.denominator),
                           "the element counts of the input and of the target");
  }

  Outcome RequireElements(std::span<const Expr> dims) {
    for (const Expr dim : dims) {
      if (dim.known()) RETURN_IF_ERROR(c_.RequireLe(1, dim, "1 and a dim of a tensor that has elements"));
    }
    return Done();
  }

  // Where all other dims are positive, the count fixes this one, whether its entry is -1, 0 or a size.
  void SolveFromCount(size_t axis) {
    const DimRatio ratio = CancelDims(input_.dims, DimsBeside(axis), [](Expr /*dim*/) { return true; });
    const Expr dividend = Product(ratio.numerator);
    const Expr divisor = Product(ratio.denominator);
    if (!dims_[axis].known()) {
      dims_[axis] = Quotient(dividend, divisor);
    } else if (const std::optional<Expr> exact = ExactQuotient(dividend, divisor)) {
      dims_[axis] = *exact;
    }
  }

  OpContext& c_;
  const Fact& input_;
  Exprs target_;
  bool allow_zero_;
  std::optional<size_t> minus_one_;
  Exprs dims_;
};

Outcome Reshape(OpContext& c) {
  const Fact& input = c.in(0);
  const ListOperand<Exprs> target = c.ExprOperand(1);
  if (!target.known || std::ssize(target.values) > kMaxRank) return SetUnranked(c, 0, input.dtype);
  ASSIGN_OR_RETURN(Exprs dims, ReshapeSolver(c, target.values).Solve());
  if (input.has_shape()) return SetView(c, std::move(dims));
  c.SetShape(0, input.dtype, std::move(dims));
  return Done();
}

}  // namespace

void RegisterReshape(Registry& registry) {
  registry.Add("Reshape", Reshape,
               {.required_inputs = 2, .traits = kCopies | kView | kKeepsType | kAnyInput});
}

}  // namespace onnxfold::movement
