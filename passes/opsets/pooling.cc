#include "passes/opsets/pooling.h"

#include <algorithm>

#include "passes/opsets/speller.h"

namespace onnxfold::opsets {
namespace {

int64_t SpanOf(const PoolWindow& window, size_t axis) {
  return (window.kernel[axis] - 1) * window.dilations[axis] + 1;
}

// The most padding at the end that a window of ceil_mode reaches into, whatever the image.
int64_t FarthestReach(const PoolWindow& window, size_t axis) {
  return window.pads[window.kernel.size() + axis] + window.strides[axis] - 1;
}

// The padding that the last window reaches into, if it may reach into that much.
Expr LastReach(const PoolWindow& window, size_t axis, int64_t most) {
  const Expr room = window.image[axis] + window.pads[axis] + most - SpanOf(window, axis);
  return Expr(most) - FloorMod(room, window.strides[axis]);
}

}  // namespace

absl::StatusOr<PoolWindow> PoolWindow::Of(const Node& pool) {
  constexpr int64_t kLargest = 1 << 30;
  const size_t rank = IntsOf(pool, "kernel_shape").value_or(Ints()).size();
  const auto read = [&](std::string_view name, size_t count, int64_t least) -> absl::StatusOr<Ints> {
    Ints list = IntsOf(pool, name).value_or(Ints());
    if (list.empty()) list.assign(count, least);
    const auto fits = [&](int64_t size) { return least <= size && size <= kLargest; };
    if (list.size() != count || !std::ranges::all_of(list, fits))
      return Cannot("its ", name, " are not valid");
    return list;
  };
  for (const std::string_view flag : {"ceil_mode", "count_include_pad"}) {
    const int64_t value = IntOf(pool, flag, 0);
    if (value != 0 && value != 1) return Cannot("runtimes disagree on a ", flag, " of ", value);
  }
  PoolWindow window = {.ceil_mode = IntOf(pool, "ceil_mode", 0) != 0,
                       .pads_to_same = StringOf(pool, "auto_pad").starts_with("SAME")};
  ASSIGN_OR_RETURN(window.kernel, read("kernel_shape", rank, 1));
  ASSIGN_OR_RETURN(window.strides, read("strides", rank, 1));
  ASSIGN_OR_RETURN(window.dilations, read("dilations", rank, 1));
  ASSIGN_OR_RETURN(window.pads, read("pads", 2 * rank, 0));
  const Exprs& dims = pool.input(0)->fact.dims;
  window.image = dims.size() == rank + 2 ? Exprs(dims.begin() + 2, dims.end()) : Exprs(rank);
  return window;
}

bool PoolWindow::MayStartInPadding() const {
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t reach = FarthestReach(*this, axis);
    if (reach >= SpanOf(*this, axis) &&
        (pads_to_same || !ProvenLt(LastReach(*this, axis, reach), SpanOf(*this, axis))))
      return true;
  }
  return false;
}

Ints PoolWindow::FlooredPads() const {
  Ints floored = pads;
  for (size_t axis = 0; ceil_mode && !pads_to_same && axis < kernel.size(); ++axis) {
    const int64_t most = std::min(FarthestReach(*this, axis), SpanOf(*this, axis) - 1);
    const Expr reach = LastReach(*this, axis, most);
    int64_t& end = floored[kernel.size() + axis];
    end = reach.is_constant() ? std::max(reach.value(), std::min(end, most)) : most;
  }
  return floored;
}

}  // namespace onnxfold::opsets
