#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "platform/paths.h"
#include "platform/temporary_file.h"
#include "proto/errors.h"
#include "proto/form.h"
#include "proto/limits.h"
#include "proto/model_io.h"
#include "proto/write/data_plan.h"
#include "proto/write/model_writer.h"
#include "proto/write/streamer.h"

namespace onnxfold {
namespace {

// The same entry, in a canonical folder.
absl::StatusOr<std::filesystem::path> CheckOutputPath(const std::filesystem::path& path) {
  std::error_code error;
  const auto folder = RealPath(path.has_parent_path() ? path.parent_path() : ".", error);
  if (error) return absl::ErrnoToStatus(error.value(), Cat("cannot write ", path.string()));
  std::filesystem::path output = folder / path.filename();
  // The output is replaced by name, which must not happen to a device or to a link such as /dev/stdout.
  const std::filesystem::file_status old = status(output, error);
  if ((exists(old) && !is_regular_file(old)) || folder == "/dev") {
    return BadModel("cannot write ", path.string(), ": not a regular file");
  }
  // Where the case of letters does not count, an existing file may be spelled otherwise.
  const std::filesystem::path real = RealPath(output, error);
  const bool is_respelled = real.parent_path() == folder && !is_symlink(output, error) &&
                            absl::EqualsIgnoreCase(real.filename().string(), path.filename().string());
  return is_respelled ? real : output;
}

bool HasEntry(const std::filesystem::path& path) {
  std::error_code error;
  return exists(symlink_status(path, error));
}

// Two renames are not atomic. So where a model and its data file both exist, a bridge takes the old
// model's place first: the new model, with a copy of the new data under a temporary name. A hard
// link would be cheaper than the copy, but ONNX refuses to read a data file that has two.
class StagedFiles final : public StagedModel {
 public:
  StagedFiles(const Model& model, std::filesystem::path output, SaveOptions options)
      : model_(model), output_(std::move(output)), options_(std::move(options)) {}

  absl::Status Stage();

  int64_t bytes() const override { return bytes_; }
  absl::StatusOr<std::filesystem::path> Preview() override;
  absl::Status Commit() override;

 private:
  using File = std::unique_ptr<TemporaryFile>;

  DataLayout NewLayout() const { return {model_, output_, options_.reuse_external_data}; }
  Encoded EncodeWith(DataLayout& layout, const std::filesystem::path& data) const;
  absl::StatusOr<Encoded> InOutputForm(Encoded binary) const;
  absl::StatusOr<File> WriteFile(Streamer& streamer, const Encoded& contents,
                                 const std::filesystem::path& target,
                                 std::string_view extension = ".tmp") const;
  absl::Status StageBridge(Streamer& streamer);

  const Model& model_;
  std::filesystem::path output_;
  SaveOptions options_;
  bool replaces_ = HasEntry(output_);
  bool is_external_ = false;
  bool committed_ = false;
  int64_t bytes_ = 0;
  std::filesystem::path data_path_;
  File model_file_, data_file_, bridge_model_, bridge_data_, preview_;
};

Encoded StagedFiles::EncodeWith(DataLayout& layout, const std::filesystem::path& data) const {
  if (!is_external_) return EncodeModel(model_);
  const std::string location = data.filename().string();
  return EncodeModel(model_, [&](const Tensor& tensor) { return layout.Place(tensor, location); });
}

absl::StatusOr<Encoded> StagedFiles::InOutputForm(Encoded binary) const {
  if (binary.size() > kMaxMessageBytes) {
    return BadModel("cannot write ", output_.string(), ": even without its weights, the model takes ",
                    binary.size(), " bytes, which is too large for protobuf");
  }
  const FileForm form = FormOf(output_);
  if (form == FileForm::kBinary) return binary;
  ASSIGN_OR_RETURN(const std::string bytes, Flatten(binary));
  absl::StatusOr<std::string> text = BinaryToText(bytes, form);
  if (!text.ok()) return Within(Cat("cannot write ", output_.string()), text.status());
  return Encoded{.bytes = *std::move(text)};
}

absl::StatusOr<StagedFiles::File> StagedFiles::WriteFile(Streamer& streamer, const Encoded& contents,
                                                         const std::filesystem::path& target,
                                                         std::string_view extension) const {
  ASSIGN_OR_RETURN(File file, TemporaryFile::Create(target, extension));
  RETURN_IF_ERROR(streamer.Write(contents, *file));
  RETURN_IF_ERROR(file->Close(replaces_));
  return file;
}

absl::Status StagedFiles::StageBridge(Streamer& streamer) {
  ASSIGN_OR_RETURN(const auto data, MappedFile::Open(data_file_->path()));
  const int64_t size = std::ssize(data->bytes());
  Encoded copy;
  copy.AddHole(Tensor::Mapped(DType::kUint8, {&size, 1}, {data, 0, size}));
  // After a kill this may be the model's data, so it must not look like litter.
  ASSIGN_OR_RETURN(bridge_data_, WriteFile(streamer, copy, data_path_, ".data"));
  DataLayout layout = NewLayout();
  ASSIGN_OR_RETURN(const Encoded bridge, InOutputForm(EncodeWith(layout, bridge_data_->path())));
  ASSIGN_OR_RETURN(bridge_model_, WriteFile(streamer, bridge, output_));
  return absl::OkStatus();
}

absl::Status StagedFiles::Stage() {
  is_external_ = options_.external_data || model_.had_external_data;
  Encoded encoded;
  if (!is_external_) encoded = EncodeModel(model_);
  is_external_ |= encoded.size() > kMaxMessageBytes;
  DataLayout layout = NewLayout();
  if (is_external_) {
    data_path_ = ChooseDataPath(model_, output_, options_.reuse_external_data);
    encoded = EncodeWith(layout, data_path_);
  }
  ASSIGN_OR_RETURN(encoded, InOutputForm(std::move(encoded)));

  const Encoded& data = layout.data();
  const bool needs_bridge = data.size() > 0 && replaces_ && HasEntry(data_path_);
  bytes_ = encoded.size() + data.size() + layout.reused_bytes();
  Streamer streamer(options_, (encoded.size() + data.size()) * (needs_bridge ? 2 : 1));
  if (data.size() > 0) {
    ASSIGN_OR_RETURN(data_file_, WriteFile(streamer, data, data_path_));
  }
  ASSIGN_OR_RETURN(model_file_, WriteFile(streamer, encoded, output_));
  return needs_bridge ? StageBridge(streamer) : absl::OkStatus();
}

absl::StatusOr<std::filesystem::path> StagedFiles::Preview() {
  if (committed_) return absl::FailedPreconditionError("the model is already committed");
  if (data_file_ == nullptr && FormOf(output_) == FileForm::kBinary) return model_file_->path();
  if (preview_ == nullptr) {
    DataLayout layout = NewLayout();
    const Encoded encoded = EncodeWith(layout, data_file_ != nullptr ? data_file_->path() : data_path_);
    const SaveOptions silent;
    Streamer streamer(silent, encoded.size());
    ASSIGN_OR_RETURN(preview_, WriteFile(streamer, encoded, output_));
  }
  return preview_->path();
}

absl::Status StagedFiles::Commit() {
  if (std::exchange(committed_, true)) return absl::FailedPreconditionError("the model is already committed");
  const auto barrier = [&] { return replaces_ ? SyncFolder(output_.parent_path()) : absl::OkStatus(); };
  preview_.reset();
  if (bridge_model_ != nullptr) {
    RETURN_IF_ERROR(barrier());
    RETURN_IF_ERROR(bridge_model_->RenameToTarget());
    bridge_data_->set_kept(true);
    RETURN_IF_ERROR(barrier());
  }
  if (data_file_ != nullptr) RETURN_IF_ERROR(data_file_->RenameToTarget());
  absl::Status status = data_file_ != nullptr ? barrier() : absl::OkStatus();
  if (status.ok()) status = model_file_->RenameToTarget();
  if (!status.ok()) {
    std::error_code error;
    if (data_file_ != nullptr) std::filesystem::remove(data_path_, error);
    return status;
  }
  if (bridge_model_ != nullptr) {
    bridge_data_->set_kept(false);
    RETURN_IF_ERROR(barrier());
    bridge_data_.reset();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> SaveModelToBytes(const Model& model, const SaveOptions& options) {
  return Flatten(EncodeModel(model), options);
}

absl::StatusOr<std::unique_ptr<StagedModel>> StageModel(const Model& model, const std::filesystem::path& path,
                                                        const SaveOptions& options) {
  ASSIGN_OR_RETURN(std::filesystem::path output, CheckOutputPath(path));
  const bool overwrites_data =
      model.files.size() > 1 && std::any_of(model.files.begin() + 1, model.files.end(),
                                            [&](const auto& file) { return file->path() == output; });
  if (overwrites_data)
    return BadModel("cannot write ", path.string(), ": it holds the input's external data");
  auto staged = std::make_unique<StagedFiles>(model, std::move(output), options);
  RETURN_IF_ERROR(staged->Stage());
  return staged;
}

}  // namespace onnxfold
