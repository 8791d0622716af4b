#include "proto/model_io.h"

namespace onnxfold {

int64_t BytesRead(const Model& model) {
  int64_t total = 0;
  for (const auto& file : model.files) total += static_cast<int64_t>(file->bytes().size());
  return total;
}

}  // namespace onnxfold
