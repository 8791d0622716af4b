// Memory for large tensors. Fresh pages cost about as much as the kernel that fills them.
#pragma once

#include <cstddef>
#include <memory>

namespace onnxfold {

// Blocks from this size on ask for huge pages.
inline constexpr size_t kHugePageBytes = 2 << 20;

// Uninitialised, and aligned to a huge page.
std::shared_ptr<std::byte> AllocateLargeBlock(size_t size);

// While one of these lives, the block that was freed last is kept for the next of about its size.
class LargeBlockReuse {
 public:
  LargeBlockReuse();
  ~LargeBlockReuse();
  LargeBlockReuse(const LargeBlockReuse&) = delete;
  LargeBlockReuse& operator=(const LargeBlockReuse&) = delete;
};

}  // namespace onnxfold
