#include <exception>
#include <set>
#include <string>

#include "absl/strings/numbers.h"
#include "onnx/version_converter/convert.h"
#include "proto/errors.h"
#include "proto/model_io.h"
#include "proto/read/source.h"
#include "proto/write/model_writer.h"
#include "proto/write/streamer.h"

namespace onnxfold {
namespace {

using ONNX_NAMESPACE::ModelProto;

// Adapters read small operands, such as axes. Larger tensors wait outside, under their index.
constexpr int64_t kLargestShownBytes = 4096;

absl::Status Convert(Model& old, int64_t version, Model& result) {
  std::vector<Tensor> held;
  const Placement hold = [&](const Tensor& tensor) -> std::optional<ExternalPlace> {
    if (tensor.file_bytes() <= kLargestShownBytes) return std::nullopt;
    held.push_back(tensor);
    return ExternalPlace{Cat("#", held.size() - 1)};
  };
  ASSIGN_OR_RETURN(std::string bytes, Flatten(EncodeModel(old, hold)));
  ModelProto before;
  if (!before.ParseFromString(bytes)) return BadModel("protobuf cannot parse the model");
  try {
    bytes = ONNX_NAMESPACE::version_conversion::ConvertVersion(before, static_cast<int>(version))
                .SerializeAsString();
  } catch (const std::exception& error) {
    return BadModel(error.what());
  }
  const auto take_back = [&](const ExternalEntries& entries, DType, auto) -> absl::StatusOr<Tensor> {
    size_t index = 0;
    if (!absl::SimpleAtoi(std::string(entries.location.substr(1)), &index) || index >= held.size()) {
      return BadModel("the converter lost its data");
    }
    return held[index];
  };
  Source source = {result, MappedFile::Borrow(*result.arena.New<std::string>(std::move(bytes))), take_back};
  return ReadModel(source);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> ConvertOpset(std::unique_ptr<Model> model, int64_t version) {
  const int64_t current = model->graph->OpsetVersion();
  if (current == version) return model;
  const std::string task = Cat("cannot convert from opset ", current, " to ", version);
  if (version < 1 || version > kNewestOpset || current < 1 || current > kNewestOpset) {
    return BadModel(task, ": the converter knows opsets 1 to ", kNewestOpset);
  }
  auto result = std::make_unique<Model>();
  if (const absl::Status status = Convert(*model, version, *result); !status.ok())
    return Within(task, status);
  result->files = model->files;
  result->had_external_data = model->had_external_data;
  result->constant_nodes = model->constant_nodes;
  result->warnings = model->warnings;
  // Held tensors may lie in its arena.
  result->arena.New<std::unique_ptr<Model>>(std::move(model));
  return result;
}

}  // namespace onnxfold
