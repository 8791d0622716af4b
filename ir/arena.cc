#include "ir/arena.h"

#include <algorithm>

#include "platform/large_blocks.h"

namespace onnxfold {

void Arena::AddBlock(size_t least) {
  // Page faults are dear. Small blocks take theirs in one call, and a large model gets huge pages.
  constexpr size_t kFirstBytes = 16 << 10;
  constexpr size_t kSmallBytes = 128 << 10;
  constexpr size_t kMostSmallBlocks = 32;
  const size_t usual = blocks_.empty()                     ? kFirstBytes
                       : blocks_.size() < kMostSmallBlocks ? kSmallBytes
                                                           : kHugePageBytes;
  const Buffer& block = blocks_.emplace_back(std::max(least, usual));
  next_ = block.data();
  room_ = block.size();
  if (usual == kSmallBytes) block.Prefault();
}

}  // namespace onnxfold
