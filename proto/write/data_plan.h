// Which file a result's external data goes to, and where in it each tensor lies.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "ir/model.h"
#include "proto/write/messages.h"

namespace onnxfold {

class DataLayout {
 public:
  // `output` is the model's path, in a canonical folder.
  DataLayout(const Model& model, const std::filesystem::path& output, bool reuse);

  // `location` names the new data file.
  std::optional<ExternalPlace> Place(const Tensor& tensor, const std::string& location);

  // The contents of the new data file.
  const Encoded& data() const { return data_; }
  int64_t reused_bytes() const { return reused_bytes_; }

 private:
  absl::flat_hash_map<const MappedFile*, std::string> reusable_;
  // Tensors that share a range of the input share one of the result.
  absl::flat_hash_map<std::tuple<const MappedFile*, int64_t, int64_t>, int64_t> offsets_;
  Encoded data_;
  int64_t reused_bytes_ = 0;
};

// The output's name with ".data", or with a number too if another model needs the file of that name.
std::filesystem::path ChooseDataPath(const Model& model, const std::filesystem::path& output, bool reuse);

}  // namespace onnxfold
