#include "platform/hints.h"

#include "platform/windows/system.h"

namespace onnxfold {

void AskForHugePages(std::span<std::byte> /*block*/) {}

void PrefaultPages(std::span<std::byte> /*block*/) {}

void DropMappedPages(std::span<const char> range) {
  // On pages that are not locked, this takes them out of the working set.
  VirtualUnlock(const_cast<char*>(range.data()), range.size());
}

void ReserveFileRoom(intptr_t file, int64_t size) {
  FILE_ALLOCATION_INFO room = {};
  room.AllocationSize.QuadPart = size;
  SetFileInformationByHandle(windows::HandleOf(file), FileAllocationInfo, &room, sizeof(room));
}

void KeepFreedMemory() {}

}  // namespace onnxfold
