#include <malloc.h>

#include <cstdio>
#include <cstdlib>

#include "plugin/cli/command.h"

int main(int argc, char** argv) {
  // Memory that is given back has to be faulted in again, so the heap keeps all but the large tensors'.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
  const int status = onnxfold::cli::RunCommand({argv + 1, argv + argc}, "python3");
  // The system frees memory far sooner than destructors do.
  std::fflush(nullptr);
  std::_Exit(status);
}
