#include "platform/hints.h"

#include <emscripten.h>

namespace onnxfold {

void AskForHugePages(std::span<std::byte> /*block*/) {}

void PrefaultPages(std::span<std::byte> /*block*/) {}

void DropMappedPages(std::span<const char> /*range*/) {}

// A file is one array, which would be copied each time that it grows by an eighth.
void ReserveFileRoom(intptr_t file, int64_t size) {
  EM_ASM({ MEMFS.expandFileStorage(FS.getStream($0).node, $1); }, file, static_cast<double>(size));
}

void KeepFreedMemory() {}

}  // namespace onnxfold
