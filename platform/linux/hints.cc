#include "platform/hints.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "platform/large_blocks.h"

namespace onnxfold {
namespace {

// MADV_POPULATE_WRITE, which the headers of an older C library lack. Linux before 5.14 refuses it.
constexpr int kPopulateWrite = 23;

void AdvisePages(const void* start, size_t size, int advice) {
  const size_t lead = reinterpret_cast<uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(static_cast<const char*>(start)) - lead, size + lead, advice);
}

}  // namespace

void AskForHugePages(std::span<std::byte> block) { AdvisePages(block.data(), block.size(), MADV_HUGEPAGE); }

void PrefaultPages(std::span<std::byte> block) { AdvisePages(block.data(), block.size(), kPopulateWrite); }

void DropMappedPages(std::span<const char> range) { AdvisePages(range.data(), range.size(), MADV_DONTNEED); }

void ReserveFileRoom(intptr_t file, int64_t size) {
  // Not every file system can. If there is no room, the writes will say so.
  fallocate(static_cast<int>(file), FALLOC_FL_KEEP_SIZE, 0, size);
}

void KeepFreedMemory() {
#ifdef __GLIBC__
  // Large tensors still get mappings of their own, and give them back.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // One huge page costs a sixth of the small ones that it replaces. So the heap grows once, by what most
  // runs need, and a block that is never used takes it to where the first such page can begin.
  constexpr size_t kFirstHeapBytes = 16 << 20;
  mallopt(M_TOP_PAD, kFirstHeapBytes);
  constexpr size_t kProbeBytes = 256 << 10;
  auto* volatile probe = static_cast<std::byte*>(std::malloc(kProbeBytes));
  mallopt(M_TOP_PAD, 1 << 20);
  if (probe == nullptr) return;
  // The page after the probe has been touched.
  constexpr size_t kTouched = kProbeBytes + (64 << 10);
  const size_t gap =
      kTouched + kHugePageBytes - reinterpret_cast<uintptr_t>(probe + kTouched) % kHugePageBytes;
  AskForHugePages({probe + gap, kFirstHeapBytes - kHugePageBytes});
  [[maybe_unused]] static void* volatile filler = std::realloc(probe, gap);
#endif
}

}  // namespace onnxfold
