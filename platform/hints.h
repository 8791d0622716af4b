// Advice to the system that saves time or memory. It changes no result, so a system may ignore it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace onnxfold {

void AskForHugePages(std::span<std::byte> block);
// Makes the pages resident at once, which is cheaper than touching each.
void PrefaultPages(std::span<std::byte> block);
// Gives back pages of a mapped file. They can still be read afterwards.
void DropMappedPages(std::span<const char> range);
// Allocates an open file's room at once, which makes writing it faster.
void ReserveFileRoom(intptr_t file, int64_t size);
// For a short process that owns its heap: freed memory is kept, since it would be faulted in again.
void KeepFreedMemory();

}  // namespace onnxfold
