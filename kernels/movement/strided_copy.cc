#include "kernels/movement/strided_copy.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/parallel.h"
#include "kernels/movement/transpose_matrix.h"

namespace onnxfold::movement {
namespace {

// One axis of a plan, with its steps in bytes.
struct Loop {
  int64_t count = 1;
  int64_t from = 0;
  int64_t to = 0;
};
using Loops = absl::InlinedVector<Loop, 6>;

// Drops axes of one element, and merges neighbours that run on into each other on both sides.
Loops MergedLoops(const StridedPlan& plan, int64_t width) {
  Loops loops;
  for (size_t axis = 0; axis < plan.box.size(); ++axis) {
    if (plan.box[axis] == 1) continue;
    const Loop loop{plan.box[axis], plan.from.strides[axis] * width, plan.to.strides[axis] * width};
    if (!loops.empty() && loops.back().from == loop.from * loop.count &&
        loops.back().to == loop.to * loop.count) {
      loops.back() = {loops.back().count * loop.count, loop.from, loop.to};
    } else {
      loops.push_back(loop);
    }
  }
  if (loops.empty()) loops.push_back({1, width, width});
  return loops;
}

template <size_t kWidth>
void CopySpaced(const Loop& run, const std::byte* source, std::byte* target) {
  for (int64_t i = 0; i < run.count; ++i) std::memcpy(target + i * run.to, source + i * run.from, kWidth);
}

void CopyRun(const Loop& run, const std::byte* source, std::byte* target, int64_t width) {
  if (run.to == width && run.from == width) {
    std::memcpy(target, source, run.count * width);
    return;
  }
  switch (width) {
    case 1:
      return CopySpaced<1>(run, source, target);
    case 2:
      return CopySpaced<2>(run, source, target);
    case 4:
      return CopySpaced<4>(run, source, target);
    case 8:
      return CopySpaced<8>(run, source, target);
    default:
      return CopySpaced<16>(run, source, target);
  }
}

// Calls `visit(from, to)` with the byte offsets of the positions [begin, end) of a nest of loops.
template <typename Visit>
void WalkLoops(const Loops& loops, int64_t begin, int64_t end, const Visit& visit) {
  Ints position(loops.size());
  int64_t from = 0;
  int64_t to = 0;
  for (int64_t axis = std::ssize(loops) - 1, rest = begin; axis >= 0; rest /= loops[axis--].count) {
    position[axis] = rest % loops[axis].count;
    from += position[axis] * loops[axis].from;
    to += position[axis] * loops[axis].to;
  }
  for (int64_t i = begin; i < end; ++i) {
    visit(from, to);
    for (int64_t axis = std::ssize(loops) - 1; axis >= 0; --axis) {
      const Loop& loop = loops[axis];
      from += loop.from;
      to += loop.to;
      if (++position[axis] < loop.count) break;
      position[axis] = 0;
      from -= loop.from * loop.count;
      to -= loop.to * loop.count;
    }
  }
}

int64_t RoundsOf(const Loops& loops) {
  int64_t rounds = 1;
  for (const Loop& loop : loops) rounds *= loop.count;
  return rounds;
}

int64_t GrainFor(int64_t elements_each) { return std::max<int64_t>(kParallelGrain / elements_each, 1); }

// `across` is contiguous in the source, and `down` in the target. Threads take bands of target rows.
void CopyTransposing(const Loops& outer, const Loop& down, const Loop& across, const std::byte* source,
                     std::byte* target, int64_t width, int threads) {
  constexpr int64_t kBand = 256;
  const int64_t bands = (across.count + kBand - 1) / kBand;
  const int64_t grain = GrainFor(down.count * std::min(across.count, kBand));
  ParallelFor(threads, RoundsOf(outer) * bands, grain, [&](int64_t begin, int64_t end) {
    for (int64_t band = begin; band < end; ++band) {
      const int64_t first = band % bands * kBand;
      WalkLoops(outer, band / bands, band / bands + 1, [&](int64_t from, int64_t to) {
        TransposeMatrix({.source = source + from + first * width,
                         .source_pitch = down.from,
                         .target = target + to + first * across.to,
                         .target_pitch = across.to,
                         .rows = down.count,
                         .columns = std::min(kBand, across.count - first)},
                        width);
      });
    }
  });
}

}  // namespace

Placement RowMajor(std::span<const int64_t> shape) {
  Placement whole{.strides = Ints(shape.size(), 1)};
  for (size_t axis = shape.size(); axis > 1; --axis) {
    whole.strides[axis - 2] = whole.strides[axis - 1] * shape[axis - 1];
  }
  return whole;
}

void CopyStrided(const StridedPlan& plan, const std::byte* source, std::byte* target, size_t width,
                 int threads) {
  if (std::ranges::count(plan.box, 0) > 0) return;
  const auto step = static_cast<int64_t>(width);
  source += plan.from.offset * step;
  target += plan.to.offset * step;
  Loops outer = MergedLoops(plan, step);
  const Loop run = outer.back();
  outer.pop_back();

  auto* const contiguous = std::ranges::find(outer, step, &Loop::from);
  if (run.to == step && run.from > step && contiguous != outer.end()) {
    const Loop across = *contiguous;
    outer.erase(contiguous);
    CopyTransposing(outer, run, across, source, target, step, threads);
    return;
  }
  ParallelFor(threads, RoundsOf(outer), GrainFor(run.count), [&](int64_t begin, int64_t end) {
    WalkLoops(outer, begin, end,
              [&](int64_t from, int64_t to) { CopyRun(run, source + from, target + to, step); });
  });
}

void Fill(std::byte* target, int64_t count, const std::byte* element, size_t width) {
  if (count == 0) return;
  // The filled part doubles until it is as large as stays in the cache.
  constexpr size_t kMaxChunk = 16 << 10;
  const size_t size = count * width;
  std::memcpy(target, element, width);
  for (size_t filled = width; filled < size;) {
    const size_t chunk = std::min({filled, size - filled, kMaxChunk});
    std::memcpy(target + filled, target, chunk);
    filled += chunk;
  }
}

}  // namespace onnxfold::movement
