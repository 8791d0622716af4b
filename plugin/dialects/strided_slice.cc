// The shape and the value of a strided slice, which mean what NumPy's basic indexing means.
#include <algorithm>

#include "plugin/dialects/slice_spec.h"

namespace onnxfold::dialects {
namespace {

// Counts a negative index from the end, and clamps it as Python does: to [0, dim] going forward, and to
// [-1, dim - 1] going backward.
Expr ClampIndex(const Call& c, Expr index, Expr dim, bool backward) {
  const Expr lowest = c.Number(backward ? -1 : 0);
  const Expr highest = dim + lowest;
  if (index.number() == kLargest) return highest;
  if (index.number() == kSmallest) return lowest;
  const Expr negative = Lt(index, 0);
  if (Proven(negative)) return Max(index + dim, lowest);
  if (Disproven(negative)) return Min(index, highest);
  // An index that may be far below 0 comes from data, and an expression in that only slows proofs down.
  constexpr int64_t kNearZero = -1024;
  if (!Proven(Le(kNearZero, index))) return c.Unknown();
  return Select(negative, Max(index + dim, lowest), Min(index, highest));
}

// The start, the step and the count on each axis of the source, and the shape that results.
class SlicePlan {
 public:
  SlicePlan(const OpCall& c, const Value& source, const SliceSpec& spec)
      : c_(c), source_(source), spec_(spec), dims_(c.Dims(source)) {}

  Outcome Run() {
    if (!spec_.fault.empty()) return Invalid("coordinate", spec_.fault);
    if (!spec_.known) return c_.Decline("the length of its coordinates is not known");
    if (source_.rank < 0) return c_.Decline("its input's rank is not known");
    if (spec_.AxesTaken() > source_.rank) {
      return Invalid("source shape", std::to_string(spec_.AxesTaken()) +
                                         " entries take an axis, but the source has " +
                                         std::to_string(source_.rank));
    }
    for (const SliceEntry& entry : spec_.entries) {
      if (const Outcome outcome = Add(entry); outcome != ONNXFOLD_DONE) return outcome;
    }
    AddWholeAxes(source_.rank - std::ssize(starts_));
    if (shape_.size() > ONNXFOLD_MAX_RANK) return Invalid("slice shape", "a slice has at most 64 axes");
    if (const Outcome outcome = c_.SetShape(0, source_.type, shape_); outcome != ONNXFOLD_DONE)
      return outcome;

    const auto starts = AsNumbers(starts_);
    const auto steps = AsNumbers(steps_);
    const auto counts = AsNumbers(counts_);
    if (source_.count < 0 || !starts || !steps || !counts) return ONNXFOLD_DONE;
    return c_.SetSlice(0, source_, starts->data(), steps->data(), counts->data());
  }

 private:
  Outcome Add(const SliceEntry& entry) {
    if (entry.kind == SliceEntry::kShrink) return AddIndex(entry.begin);
    if (entry.kind == SliceEntry::kRange) AddRange(entry);
    if (entry.kind == SliceEntry::kNewAxis) shape_.push_back(c_.Number(1));
    if (entry.kind == SliceEntry::kEllipsis) AddWholeAxes(source_.rank - spec_.AxesTaken());
    return ONNXFOLD_DONE;
  }

  Expr NextDim() const { return dims_[starts_.size()]; }

  void TakeAxis(Expr start, Expr step, Expr count) {
    starts_.push_back(start);
    steps_.push_back(step);
    counts_.push_back(count);
  }

  void AddWholeAxes(int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      shape_.push_back(NextDim());
      TakeAxis(0, 1, NextDim());
    }
  }

  Outcome AddIndex(Expr index) {
    const Expr dim = NextDim();
    const Expr below_end = Lt(index, dim);
    const Expr from_start = Le(0 - dim, index);
    const std::string rule = "the index " + c_.Text(index) + " is out of range for axis " +
                             std::to_string(starts_.size()) + ", whose size is " + c_.Text(dim);
    if (Disproven(below_end) || Disproven(from_start)) return Invalid("coordinate", rule);
    TakeAxis(Select(Lt(index, 0), index + dim, index), 1, 1);
    c_.Require(below_end, rule);
    return c_.Require(from_start, rule);
  }

  void AddRange(const SliceEntry& entry) {
    const std::optional<int64_t> stride = entry.stride.number();
    if (!stride) {
      shape_.push_back(c_.Unknown());
      TakeAxis(c_.Unknown(), entry.stride, c_.Unknown());
      return;
    }
    const bool backward = *stride < 0;
    const Expr far_begin = backward ? kLargest : kSmallest;
    const Expr far_end = backward ? kSmallest : kLargest;
    const Expr start = ClampIndex(c_, entry.begin_masked ? far_begin : entry.begin, NextDim(), backward);
    const Expr stop = ClampIndex(c_, entry.end_masked ? far_end : entry.end, NextDim(), backward);
    const Expr length = Max(backward ? start - stop : stop - start, 0);
    // No length passes INT64_MAX, so that stands for the size of INT64_MIN.
    const int64_t distance = backward ? -std::max(*stride, -kLargest) : *stride;
    const Expr count = FloorDiv(length - 1, distance) + 1;
    shape_.push_back(count);
    TakeAxis(start, entry.stride, count);
  }

  Outcome Invalid(const char* check, const std::string& rule) const {
    std::string known_shape = ListText(c_, shape_);
    if (std::ssize(starts_) != source_.rank || shape_.empty()) {
      known_shape.insert(known_shape.size() - 1, shape_.empty() ? "..." : ",...");
    }
    const std::string coordinates =
        "begin=" + ListText(c_, spec_.begins) + " end=" + ListText(c_, spec_.ends) +
        " strides=" + ListText(c_, spec_.strides) + (spec_.masks.empty() ? "" : " ") + spec_.masks;
    return c_.Invalid(rule, check,
                      {{"source shape", source_.rank < 0 ? "[...]" : ListText(c_, dims_)},
                       {"coordinates", coordinates},
                       {"slice shape", known_shape}});
  }

  const OpCall& c_;
  const Value& source_;
  const SliceSpec& spec_;
  std::vector<Expr> dims_;
  std::vector<Expr> starts_;
  std::vector<Expr> steps_;
  std::vector<Expr> counts_;
  std::vector<Expr> shape_;
};

}  // namespace

Outcome DefineStridedSlice(const OpCall& c, const Node& node) {
  c.SetType(0, node.inputs[0]->type);
  return SlicePlan(c, *node.inputs[0], SliceSpec::Of(c, node)).Run();
}

}  // namespace onnxfold::dialects
