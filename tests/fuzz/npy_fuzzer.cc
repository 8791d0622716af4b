// Feeds arbitrary bytes to the reader of .npy files. What it accepts must hold all the elements that it
// claims.
#include <cstdlib>

#include "passes/interface/npy.h"
#include "tests/fuzz/fuzz_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxfold;
  const absl::StatusOr<Tensor> tensor = ReadNpy(MappedFile::Borrow(AsText(data, size)));
  if (!tensor.ok()) {
    if (tensor.status().message().empty()) std::abort();
    return 0;
  }
  const Bytes bytes = tensor->Read();
  if (static_cast<int64_t>(bytes.size()) != tensor->count() * ElementWidth(tensor->dtype()) ||
      bytes.size() > size)
    std::abort();
  // This reads them.
  if (tensor->SampleHash() != tensor->SampleHash()) std::abort();
  return 0;
}
