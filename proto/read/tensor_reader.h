// Tensors from their messages. Large data stays in its file.
#pragma once

#include <optional>

#include "proto/read/source.h"
#include "proto/wire.h"

namespace onnxfold {

absl::Status ReadTensor(Source& source, Scanner scanner, StoredTensor& stored);
// Under a newer IR version, a tensor of an element type that is not known here: no Tensor, and all of
// the message but its name in `extra`. Empty for any other tensor.
std::optional<StoredTensor> ReadOpaqueTensor(Source& source, std::string_view bytes);
absl::Status ReadSparseTensor(Source& source, Scanner scanner, SparseTensor& sparse);
// From a StringStringEntryProto.
absl::StatusOr<MetadataEntry> ReadEntry(Arena& arena, std::string_view message);

}  // namespace onnxfold
