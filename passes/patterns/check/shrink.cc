#include "passes/patterns/check/shrink.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "passes/edit/numbers.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

constexpr int kShrinkingDraws = 3000;
constexpr int64_t kMostPlainElements = 64;

// The elements, then the dims, then how rare the types are.
std::tuple<int64_t, int64_t, int64_t> SizeOf(const Instance& instance) {
  std::tuple<int64_t, int64_t, int64_t> size;
  for (size_t i = 0; i < instance.inputs.size(); ++i) {
    const Tensor& input = instance.inputs[i];
    if (!input) continue;
    int64_t count = 1;
    for (const int64_t dim : input.dims()) count *= dim == 0 ? 2 : dim;
    const std::vector<DType>& types = instance.variant->types_of_class[instance.variant->class_of[i]];
    std::get<0>(size) += count;
    std::get<1>(size) += std::ssize(input.dims());
    std::get<2>(size) += std::ranges::find(types, input.dtype()) - types.begin();
  }
  return size;
}

// `count` positions from `start` on, along the axis that is `back` from the last. With a count of -1 it takes
// one position and drops the axis.
Tensor Cut(const Tensor& tensor, size_t back, int64_t start, int64_t count) {
  Ints dims(tensor.dims().begin(), tensor.dims().end());
  const size_t axis = dims.size() - 1 - back;
  size_t row = ElementWidth(tensor.dtype());
  for (size_t i = axis + 1; i < dims.size(); ++i) row *= static_cast<size_t>(dims[i]);
  const Bytes bytes = tensor.Read();
  std::vector<std::byte> kept;
  for (size_t at = 0; at < bytes.size(); at += row * static_cast<size_t>(dims[axis])) {
    const std::byte* first = bytes.data() + at + static_cast<size_t>(start) * row;
    kept.insert(kept.end(), first, first + static_cast<size_t>(std::abs(count)) * row);
  }
  dims[axis] = count;
  if (count < 0) dims.erase(dims.begin() + static_cast<ptrdiff_t>(axis));
  return Tensor::Copy(tensor.dtype(), dims, kept.data());
}

class Shrinker {
 public:
  Shrinker(Instance instance, absl::FunctionRef<bool(const Instance&)> refutes)
      : best_(std::move(instance)), refutes_(refutes) {}

  const Instance& best() const { return best_; }
  bool Offer(const Instance& instance) {
    if (SizeOf(instance) >= SizeOf(best_) || !refutes_(instance)) return false;
    best_ = instance;
    return true;
  }

  // One cut of an axis, in one input or in all that broadcast along it.
  bool CutOnce() {
    for (size_t i = 0; i < best_.inputs.size(); ++i) {
      const size_t rank = best_.inputs[i] ? best_.inputs[i].dims().size() : 0;
      for (size_t back = 0; back < rank; ++back) {
        const int64_t size = best_.inputs[i].dims()[rank - 1 - back];
        const std::pair<int64_t, int64_t> cuts[] = {
            {0, -1}, {0, size / 2}, {size / 2, size - size / 2}, {0, size - 1}, {1, size - 1}};
        for (const auto& [start, count] : cuts) {
          if (size == 0 || count == 0 || count == size) continue;
          if (TryCut(i, back, start, count, true) || TryCut(i, back, start, count, false)) return true;
        }
      }
    }
    return false;
  }

  void SimplifyElements() {
    for (Tensor& input : best_.inputs) {
      const int64_t count = input && input.count() <= kMostPlainElements ? input.count() : 0;
      for (int64_t k = 0; k < count; ++k) {
        const Tensor original = input;
        const double number = ReadReals(original)[k];
        for (const double plain :
             {0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, std::round(number), std::round(number * 10) / 10}) {
          if (plain == number && std::signbit(plain) == std::signbit(number)) break;
          input = WithElement(original, k, plain);
          if (refutes_(best_)) break;
          input = original;
        }
      }
    }
  }

 private:
  static Tensor WithElement(const Tensor& tensor, int64_t k, double number) {
    const Tensor element = Converted(RealTensor(DType::kDouble, {}, {&number, 1}), tensor.dtype());
    if (!element) return tensor;
    const Bytes old = tensor.Read();
    const Bytes put = element.Read();
    std::vector<std::byte> bytes(old.data(), old.data() + old.size());
    std::copy_n(put.data(), put.size(), &bytes[static_cast<size_t>(k) * put.size()]);
    return Tensor::Copy(tensor.dtype(), tensor.dims(), bytes.data());
  }

  bool TryCut(size_t chosen, size_t back, int64_t start, int64_t count, bool in_all) {
    const auto size_of = [&](const Tensor& tensor) {
      return tensor && back < tensor.dims().size() ? tensor.dims()[tensor.dims().size() - 1 - back] : -1;
    };
    Instance smaller = best_;
    for (size_t i = 0; i < smaller.inputs.size(); ++i) {
      if (i == chosen || (in_all && size_of(best_.inputs[i]) == size_of(best_.inputs[chosen]))) {
        smaller.inputs[i] = Cut(best_.inputs[i], back, start, count);
      }
    }
    return Offer(smaller);
  }

  Instance best_;
  absl::FunctionRef<bool(const Instance&)> refutes_;
};

}  // namespace

Instance Shrink(Instance instance, Sampler& sampler, absl::FunctionRef<bool(const Instance&)> refutes) {
  const Variant& variant = *instance.variant;
  Shrinker shrinker(std::move(instance), refutes);
  const auto cut_fully = [&] {
    while (shrinker.CutOnce()) {
    }
  };
  cut_fully();
  const int draws = std::get<0>(SizeOf(shrinker.best())) < 1024 ? kShrinkingDraws : 0;
  const std::tuple<int64_t, int64_t, int64_t> smallest = {
      std::ranges::count(variant.inputs, true, &Variant::Input::is_used), 0, 0};
  for (int draw = 0; draw < draws && SizeOf(shrinker.best()) > smallest; ++draw) {
    if (shrinker.Offer(draw % 2 == 0 ? sampler.Fresh(variant) : sampler.Varied(shrinker.best()))) cut_fully();
  }
  shrinker.SimplifyElements();
  return shrinker.best();
}

}  // namespace onnxfold::patterns
