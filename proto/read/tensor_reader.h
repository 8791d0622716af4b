// Tensors from their messages. Large data stays in its file.
#pragma once

#include "proto/read/source.h"
#include "proto/wire.h"

namespace onnxfold {

absl::Status ReadTensor(Source& source, Scanner scanner, StoredTensor& stored);
absl::Status ReadSparseTensor(Source& source, Scanner scanner, SparseTensor& sparse);
// From a StringStringEntryProto.
absl::StatusOr<MetadataEntry> ReadEntry(Arena& arena, std::string_view message);

}  // namespace onnxfold
