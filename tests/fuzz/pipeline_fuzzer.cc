// Feeds arbitrary bytes to the loader, with the whole pipeline behind it.
#include "tests/fuzz/fuzz_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxfold::CheckSimplifies(onnxfold::AsText(data, size));
  return 0;
}
