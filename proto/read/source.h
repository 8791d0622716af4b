// What all the readers of one model share.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/model.h"
#include "ir/text.h"

namespace onnxfold {

// A tensor's external_data entries, as text. Those that it lacks are empty.
struct ExternalEntries {
  std::string_view location;
  std::string_view offset;
  std::string_view length;
};

struct Source {
  // Reading a header also maps the pages around it, which add up in a large file. So readers tell of the
  // bytes that they step over, and now and then the pages are given back.
  void SteppedOver(size_t bytes) {
    constexpr size_t kEvictionIntervalBytes = 32 << 20;
    if ((bytes_since_eviction += bytes) < kEvictionIntervalBytes) return;
    file->Evict(0, std::ssize(file->bytes()));
    bytes_since_eviction = 0;
  }

  Model& model;
  std::shared_ptr<const MappedFile> file;  // Holds the encoded model.
  // Finds a tensor's external data. The type and the dims are valid.
  std::function<absl::StatusOr<Tensor>(const ExternalEntries&, DType, std::span<const int64_t> dims)>
      external;
  size_t bytes_since_eviction = 0;
  // By their encoding. Most values share their type with many others.
  absl::flat_hash_map<std::string_view, const DeclaredType*, TextHash> types;
};

// Fills `source.model`, which is empty, from a ModelProto, and checks it.
absl::Status ReadModel(Source& source);
// From a FunctionProto. The function is not listed in the model.
absl::StatusOr<Function*> ReadFunction(Source& source, std::string_view message);

}  // namespace onnxfold
