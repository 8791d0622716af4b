// Mutates the ops, attributes, shapes and constants of graphs that load, so as to reach the kernels.
#include <cstring>

#include "tests/fuzz/fuzz_checks.h"
#include "tests/fuzz/graph_mutator.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  const std::string mutant = onnxfold::MutateModel(onnxfold::AsText(data, size), seed);
  if (mutant.size() > capacity) return size;
  std::memcpy(data, mutant.data(), mutant.size());
  return mutant.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxfold::CheckSimplifies(onnxfold::AsText(data, size));
  return 0;
}
