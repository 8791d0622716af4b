#include "kernels/numeric/walk.h"

#include <atomic>
#include <cstring>

#include "kernels/cpu/parallel.h"
#include "kernels/formats/convert.h"

namespace onnxfold::numeric {
namespace {

template <size_t kWidth>
void GatherBlock(const Source& source, int64_t start, int64_t count, std::byte* block) {
  const int64_t step = source.walk.step();
  source.walk.ForEachRun(start, count, [&](int64_t offset, int64_t length) {
    const std::byte* from = source.data + offset * int64_t{kWidth};
    std::byte* to = block;
    block += length * kWidth;
    if (step == 1) {
      std::memcpy(to, from, length * kWidth);
    } else if (step == 0) {
      // Whole vectors of copies, and then the rest.
      std::array<std::byte, 32> copies;
      for (size_t at = 0; at < copies.size(); at += kWidth) std::memcpy(&copies[at], from, kWidth);
      for (; block - to >= std::ssize(copies); to += copies.size())
        std::memcpy(to, copies.data(), copies.size());
      for (; to < block; to += kWidth) std::memcpy(to, from, kWidth);
    } else {
      for (int64_t i = 0; i < length; ++i)
        std::memcpy(to + i * kWidth, from + i * step * int64_t{kWidth}, kWidth);
    }
  });
}

void Gather(const Source& source, int64_t start, int64_t count, std::byte* block) {
  switch (ElementWidth(source.type)) {
    case 1:
      return GatherBlock<1>(source, start, count, block);
    case 2:
      return GatherBlock<2>(source, start, count, block);
    case 4:
      return GatherBlock<4>(source, start, count, block);
    case 8:
      return GatherBlock<8>(source, start, count, block);
    default:
      return GatherBlock<16>(source, start, count, block);
  }
}

void Scatter(const Sink& sink, int64_t start, int64_t count, const std::byte* block) {
  const int64_t width = ElementWidth(sink.type);
  const int64_t step = sink.walk.step();
  sink.walk.ForEachRun(start, count, [&](int64_t offset, int64_t length) {
    const int64_t piece = step == 1 ? length : 1;
    for (int64_t i = 0; i < length; i += piece, block += piece * width) {
      std::memcpy(sink.data + (offset + i * step) * width, block, piece * width);
    }
  });
}

bool SameBits(DType a, DType b) {
  return a == b || (IsInteger(a) && IsInteger(b) && BitWidth(a) == BitWidth(b));
}

}  // namespace

Ints RowMajorStrides(std::span<const int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Walk::Walk(std::span<const int64_t> dims, std::span<const int64_t> strides, int64_t offset)
    : offset_(offset) {
  if (std::ranges::find(dims, 0) != dims.end()) count_ = 0;
  for (size_t axis = 0; axis < dims.size() && count_ > 0; ++axis) {
    if (dims[axis] == 1) continue;
    count_ *= dims[axis];
    if (!dims_.empty() && strides_.back() == strides[axis] * dims[axis]) {
      dims_.back() *= dims[axis];
      strides_.back() = strides[axis];
    } else {
      dims_.push_back(dims[axis]);
      strides_.push_back(strides[axis]);
    }
  }
  if (dims_.empty()) dims_ = strides_ = {1};
}

Walk Walk::InOrder(int64_t count) { return {std::array{count}, std::array{int64_t{1}}}; }

Walk Walk::Broadcasting(std::span<const int64_t> from, std::span<const int64_t> to) {
  Ints strides(to.size(), 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= std::min(from.size(), to.size()); ++back) {
    const int64_t dim = from[from.size() - back];
    if (dim != 1) strides[to.size() - back] = stride;
    stride *= dim;
  }
  return {to, strides};
}

int64_t Walk::OffsetOf(int64_t position) const {
  int64_t offset = offset_;
  for (size_t axis = dims_.size() - 1; axis > 0; --axis) {
    offset += position % dims_[axis] * strides_[axis];
    position /= dims_[axis];
  }
  return offset + position * strides_[0];
}

bool Walk::IsOneRun(int64_t start, int64_t count) const {
  return dims_.size() == 1 || start % dims_.back() + count <= dims_.back();
}

const void* Load(const Source& source, int64_t start, int64_t count, DType type, Scratch& scratch) {
  const std::byte* stored = scratch.stored.data();
  if (source.walk.IsContiguous(start, count)) {
    stored = source.data + source.walk.OffsetOf(start) * ElementWidth(source.type);
  } else {
    Gather(source, start, count, scratch.stored.data());
  }
  if (SameBits(source.type, type)) return stored;
  ConvertElements(source.type, stored, type, scratch.converted.data(), count);
  return scratch.converted.data();
}

void* PlaceFor(const Sink& sink, int64_t start, int64_t count, DType type, Scratch& scratch) {
  if (!SameBits(sink.type, type)) return scratch.converted.data();
  if (!sink.walk.IsContiguous(start, count)) return scratch.stored.data();
  return sink.data + sink.walk.OffsetOf(start) * ElementWidth(type);
}

bool Store(const Sink& sink, int64_t start, int64_t count, DType type, const void* block, Scratch& scratch,
           bool saturate) {
  void* place = PlaceFor(sink, start, count, sink.type, scratch);
  const bool fits =
      block == place || ConvertElements(type, block, sink.type, place, count, {.saturate = saturate});
  if (place == scratch.stored.data()) Scatter(sink, start, count, scratch.stored.data());
  return fits;
}

bool ParallelAll(int threads, int64_t count, int64_t grain, absl::FunctionRef<bool(int64_t, int64_t)> body) {
  std::atomic<bool> all = true;
  ParallelFor(threads, count, grain, [&](int64_t begin, int64_t end) {
    if (!body(begin, end)) all = false;
  });
  return all;
}

}  // namespace onnxfold::numeric
