#include "platform/large_blocks.h"

#include <mutex>
#include <new>
#include <utility>

#include "platform/hints.h"

namespace onnxfold {
namespace {

constexpr std::align_val_t kAlignment{kHugePageBytes};

struct Block {
  std::byte* start = nullptr;
  size_t size = 0;
};

// For the whole process, as one thread computes a tensor and another frees it.
std::mutex spare_mutex;
Block spare_block;
int reusers = 0;

// Keeps `block` as the spare one if any is wanted, and returns the one that is not kept.
Block ExchangeSpare(Block block) {
  const std::scoped_lock lock(spare_mutex);
  return reusers > 0 || block.start == nullptr ? std::exchange(spare_block, block) : block;
}

void FreeBlock(Block block) { operator delete(block.start, kAlignment); }

}  // namespace

std::shared_ptr<std::byte> AllocateLargeBlock(size_t size) {
  Block block = ExchangeSpare({});
  if (block.size < size || block.size / 2 > size) {
    FreeBlock(block);
    block = {static_cast<std::byte*>(operator new(size, kAlignment)), size};
    AskForHugePages({block.start, size});
  }
  return {block.start, [block](std::byte* /*start*/) { FreeBlock(ExchangeSpare(block)); }};
}

LargeBlockReuse::LargeBlockReuse() {
  const std::scoped_lock lock(spare_mutex);
  ++reusers;
}

LargeBlockReuse::~LargeBlockReuse() {
  const std::scoped_lock lock(spare_mutex);
  if (--reusers == 0) FreeBlock(std::exchange(spare_block, {}));
}

}  // namespace onnxfold
