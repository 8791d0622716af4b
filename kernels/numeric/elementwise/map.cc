#include "kernels/numeric/elementwise/map.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/formats/nans.h"

namespace onnxfold::numeric {

Outcome SetBroadcastShape(OpContext& c, DType type, int operands) {
  Exprs dims = c.in(0).dims;
  for (int i = 1; i < operands; ++i) {
    ASSIGN_OR_RETURN(dims, c.BroadcastShapes(dims, c.in(i).dims));
  }
  c.SetShape(0, type, std::move(dims));
  return Done();
}

Outcome SetBinaryShape(OpContext& c, DType type) {
  RETURN_IF_ERROR(RequireOneType(c, 0, 2));
  return SetBroadcastShape(c, type, 2);
}

Source BroadcastSource(OpContext& c, int input) {
  return {c.ReadRaw(input), c.in(input).dtype, Walk::Broadcasting(c.Shape(input), c.OutShape(0))};
}

Sink OutputSink(OpContext& c) { return {c.WriteRaw(0), c.out(0).dtype, Walk::InOrder(c.OutCount(0))}; }

MapPlan PlanMap(OpContext& c, int operands) {
  MapPlan plan{.sink = OutputSink(c), .threads = c.options().threads};
  for (int i = 0; i < operands; ++i) plan.sources.push_back(BroadcastSource(c, i));
  return plan;
}

bool RunMap(const MapPlan& plan, std::span<const DType> in_types, DType out_type, BlockLoop loop) {
  // A conversion keeps a NaN's bits. Those of other results are unified while the block is in the cache.
  const bool computes = plan.sources[0].type == plan.sink.type;
  return ParallelAll(plan.threads, plan.sink.walk.count(), kParallelGrain, [&](int64_t begin, int64_t end) {
    std::array<Scratch, kMaxMapOperands + 1> scratch;
    Blocks in{};
    for (int64_t start = begin; start < end; start += kBlock) {
      const int64_t count = std::min(kBlock, end - start);
      for (size_t i = 0; i < in_types.size(); ++i) {
        const Source& source = plan.sources[i];
        const bool repeats_last_block =
            start > begin && source.walk.IsUniform(start - kBlock, kBlock + count);
        if (!repeats_last_block) in[i] = Load(source, start, count, in_types[i], scratch[i]);
      }
      void* out = PlaceFor(plan.sink, start, count, out_type, scratch.back());
      if (!loop(in, out, count)) return false;
      if (computes) UnifyNans(out_type, out, count);
      if (!Store(plan.sink, start, count, out_type, out, scratch.back(), plan.saturate)) return false;
    }
    return true;
  });
}

}  // namespace onnxfold::numeric
