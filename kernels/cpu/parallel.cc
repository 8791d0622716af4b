#include "kernels/cpu/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace onnxfold {

void ParallelFor(int threads, int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= 0) return;
  grain = std::max<int64_t>(grain, 1);
  const int64_t grains = count / grain;
  const int64_t workers = std::min<int64_t>(threads, grains);
  if (workers <= 1) {
    body(0, count);
    return;
  }
  // Several ranges for each worker, so that one that starts late does not hold up the rest.
  constexpr int64_t kRangesPerWorker = 4;
  const int64_t step = grain * std::max<int64_t>(grains / (workers * kRangesPerWorker), 1);
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    for (int64_t begin = next.fetch_add(step); begin < count; begin = next.fetch_add(step)) {
      body(begin, begin + std::min(step, count - begin));
    }
  };
  // A future carries its thread's exception, and runs on this thread if no other can be started.
  std::vector<std::future<void>> others;
  for (int64_t i = 1; i < workers; ++i) others.push_back(std::async(work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace onnxfold
