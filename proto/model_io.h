// Models from and to files and bytes, and the parts of ONNX's own library that the rest may use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/model.h"
#include "ir/schemas.h"

namespace onnxfold {

// The extension chooses between the binary form and the text ones.
absl::StatusOr<std::unique_ptr<Model>> LoadModel(const std::filesystem::path& path);
// From the binary form. `bytes` must outlive the model. External data needs a `data_folder`.
absl::StatusOr<std::unique_ptr<Model>> LoadModelFromBytes(std::string_view bytes,
                                                          const std::filesystem::path& data_folder = {});
// The size of the files that the model came from, external data included.
int64_t BytesRead(const Model& model);

// Costs nothing until it is first asked. `model` must outlive it.
std::unique_ptr<Schemas> MakeSchemas(Model& model);

struct SaveOptions {
  // Weights go to a file beside the model. They also do if the model had external data, or is too
  // large for one file.
  bool external_data = false;
  // Weights that already lie in a data file under the output's folder stay there.
  bool reuse_external_data = false;
  int threads = 1;
  // Called often, on the calling thread, with the bytes written and their total. Returning false
  // ends the save with a Cancelled status.
  std::function<bool(int64_t written, int64_t total)> progress;
};

// The binary form, with every weight inside it. Of the options, only the last two apply.
absl::StatusOr<std::string> SaveModelToBytes(const Model& model, const SaveOptions& options = {});

// A model that is written in full, and has not yet replaced anything. Destroying it uncommitted
// leaves the output's folder as it was.
class StagedModel {
 public:
  virtual ~StagedModel() = default;

  // Of the model and of the external data that it refers to.
  virtual int64_t bytes() const = 0;
  // A binary model beside the output that other programs can load, until Commit or destruction.
  virtual absl::StatusOr<std::filesystem::path> Preview() = 0;
  // Whenever the process ends, the output with its data is wholly the old one or wholly the new.
  virtual absl::Status Commit() = 0;
};

// `model` must outlive the result, and stay as it is.
absl::StatusOr<std::unique_ptr<StagedModel>> StageModel(const Model& model, const std::filesystem::path& path,
                                                        const SaveOptions& options = {});

}  // namespace onnxfold
