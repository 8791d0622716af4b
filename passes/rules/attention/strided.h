// Where each element of a value lies in an earlier one, after views, Transposes, repeats and cuts.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/graph.h"

namespace onnxfold::attention {

// `size` elements that lie `stride` apart in the source. A stride of 0 repeats one.
struct Run {
  Expr size;
  Expr stride;
};
using Runs = std::vector<Run>;

// Each step returns false, and leaves the view unusable, if it would cut a run at a place that is not proven
// to be a whole factor of it.
class Strided {
 public:
  // The source itself.
  explicit Strided(std::span<const Expr> source_dims);

  const Exprs& dims() const { return dims_; }
  Expr offset() const { return offset_; }
  // The runs of each axis, the outermost first. An axis of length 1 has none.
  std::optional<std::vector<Runs>> Axes() const;
  // Whether the elements are adjacent and in the source's order.
  bool keeps_order() const { return runs_.empty() || (runs_.size() == 1 && runs_[0].stride == 1); }
  const Runs& runs() const { return runs_; }

  void Reshape(std::span<const Expr> dims);
  bool Transpose(std::span<const int64_t> perm);
  // As Expand and Tile do.
  bool RepeatTo(std::span<const Expr> dims);
  // Undoes the repeating of each entry of an axis, and tells how often it stood there.
  std::optional<int64_t> DropRepeats(int axis);
  // The step from input 0 of the node to its output `result`, if it only moves elements.
  bool Follow(const Node& node, const Value& result);

 private:
  bool Cut(int axis, int64_t start, int64_t length);
  bool FollowGather(const Node& gather);
  void SetAxes(const std::vector<Runs>& axes);

  Exprs dims_;
  Runs runs_;  // Of all axes, with neighbours joined.
  Expr offset_ = 0;
};

// The whole q with q * b == a, if it is proven to exist.
std::optional<Expr> Quotient(Expr a, Expr b);
// Where the output `result` of a Split starts on its axis, if the sizes are numbers.
std::optional<int64_t> StartInSplit(const Node& split, const Value& result, int axis);

}  // namespace onnxfold::attention
