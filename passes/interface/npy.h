// Reads an array in NumPy's .npy format: numbers and bools, in either byte order and either layout.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "ir/tensor.h"

namespace onnxfold {

// The usual file is not copied: the tensor shares its bytes, and keeps `file` alive.
absl::StatusOr<Tensor> ReadNpy(const std::shared_ptr<const MappedFile>& file);

}  // namespace onnxfold
