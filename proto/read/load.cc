#include <utility>

#include "absl/functional/bind_front.h"
#include "proto/errors.h"
#include "proto/form.h"
#include "proto/model_io.h"
#include "proto/read/data_files.h"
#include "proto/read/foreign_files.h"
#include "proto/read/source.h"

namespace onnxfold {
namespace {

absl::Status FillModel(Model& model, std::shared_ptr<const MappedFile> file, FileForm form,
                       const std::filesystem::path& data_folder) {
  DataFiles data_files(model, data_folder, file->path());
  model.files.push_back(file);
  if (form != FileForm::kBinary) {
    ASSIGN_OR_RETURN(std::string binary, TextToBinary(file->bytes(), form));
    file = MappedFile::Borrow(*model.arena.New<std::string>(std::move(binary)));
  }
  Source source = {model, std::move(file), absl::bind_front(&DataFiles::Find, &data_files)};
  return ReadModel(source);
}

absl::StatusOr<std::unique_ptr<Model>> LoadFrom(const std::shared_ptr<const MappedFile>& file, FileForm form,
                                                const std::filesystem::path& data_folder) {
  auto model = std::make_unique<Model>();
  const absl::Status status = FillModel(*model, file, form, data_folder);
  if (status.ok()) return model;
  const std::string_view explanation = ExplainForeignFile(file->bytes(), form);
  return explanation.empty() ? status : BadModel(explanation);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> LoadModel(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  auto model = LoadFrom(file, FormOf(path), path.has_parent_path() ? path.parent_path() : ".");
  if (!model.ok()) return Within(path.string(), model.status());
  return model;
}

absl::StatusOr<std::unique_ptr<Model>> LoadModelFromBytes(std::string_view bytes,
                                                          const std::filesystem::path& data_folder) {
  return LoadFrom(MappedFile::Borrow(bytes), FileForm::kBinary, data_folder);
}

int64_t BytesRead(const Model& model) {
  int64_t total = 0;
  for (const auto& file : model.files) total += std::ssize(file->bytes());
  return total;
}

}  // namespace onnxfold
