#include "platform/hints.h"

#include <sys/mman.h>
#include <unistd.h>

namespace onnxfold {

void AskForHugePages(std::span<std::byte> /*block*/) {}

void PrefaultPages(std::span<std::byte> /*block*/) {}

void DropMappedPages(std::span<const char> range) {
  const size_t lead = reinterpret_cast<uintptr_t>(range.data()) % sysconf(_SC_PAGESIZE);
  posix_madvise(const_cast<char*>(range.data()) - lead, range.size() + lead, POSIX_MADV_DONTNEED);
}

void ReserveFileRoom(intptr_t /*file*/, int64_t /*size*/) {}

void KeepFreedMemory() {}

}  // namespace onnxfold
