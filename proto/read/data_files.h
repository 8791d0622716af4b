// The files of external data that a model names, and the rule for where they may lie.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "proto/read/source.h"

namespace onnxfold {

class DataFiles {
 public:
  // Without a `folder`, external data is an error. `model_path` may be empty.
  DataFiles(Model& model, std::filesystem::path folder, std::filesystem::path model_path)
      : model_(model), folder_(std::move(folder)), model_path_(std::move(model_path)) {}

  absl::StatusOr<Tensor> Find(const ExternalEntries& entries, DType type, std::span<const int64_t> dims);

 private:
  absl::StatusOr<std::filesystem::path> Resolve(std::string_view location) const;
  absl::StatusOr<std::shared_ptr<const MappedFile>> Open(std::string_view location);

  Model& model_;
  std::filesystem::path folder_;
  std::filesystem::path model_path_;
  absl::flat_hash_map<std::string_view, std::shared_ptr<const MappedFile>> by_location_;
  absl::flat_hash_map<std::string, std::shared_ptr<const MappedFile>> by_path_;
};

// For canonical paths.
bool LiesUnder(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace onnxfold
