#include "platform/large_blocks.h"

#include <gtest/gtest.h>

namespace onnxfold {
namespace {

TEST(LargeBlocksTest, AFreedBlockServesOneLaterBlockThatFitsIt) {
  const LargeBlockReuse reuse;
  auto block = AllocateLargeBlock(2 * kHugePageBytes);
  const auto address = reinterpret_cast<uintptr_t>(block.get());
  block.reset();
  const auto smaller = AllocateLargeBlock(kHugePageBytes + 1);
  const auto another = AllocateLargeBlock(kHugePageBytes + 1);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(smaller.get()), address);
  EXPECT_NE(another, smaller);
}

}  // namespace
}  // namespace onnxfold
