#include "proto/read/data_files.h"

#include <algorithm>
#include <system_error>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "platform/paths.h"
#include "proto/errors.h"

namespace onnxfold {
namespace {

absl::StatusOr<int64_t> ByteCountIn(std::string_view key, std::string_view text) {
  int64_t number = 0;
  if (!text.empty() && (!absl::SimpleAtoi({text.data(), text.size()}, &number) || number < 0)) {
    return BadModel("the external data ", key, " '", text, "' is not a number of bytes");
  }
  return number;
}

}  // namespace

bool LiesUnder(const std::filesystem::path& file, const std::filesystem::path& folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

absl::StatusOr<std::filesystem::path> DataFiles::Resolve(std::string_view location) const {
  namespace fs = std::filesystem;
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    return BadModel("its external data has no valid location");
  }
  if (folder_.empty()) {
    return BadModel("its data is in the file '", location, "', and no folder was given for external data");
  }
  std::error_code error;
  fs::path relative = PathFromText(location);
  // A model that was saved on Windows may have backslashes between folders.
  if (location.find('\\') != std::string_view::npos && !fs::exists(folder_ / relative, error)) {
    relative = PathFromText(absl::StrReplaceAll(std::string(location), {{"\\", "/"}}));
  }
  if (relative.has_root_path() || *relative.lexically_normal().begin() == "..") {
    return BadModel("the data file '", location,
                    "' lies outside the model's folder; a location must be relative, and stay inside it");
  }
  // A model that is a link may have its data beside the link, or beside what the link points to.
  const fs::path home = RealPath(folder_, error);
  const fs::path target_home = RealPath(model_path_, error).parent_path();
  fs::path path = RealPath(folder_ / relative, error);
  if (error && !target_home.empty()) path = RealPath(target_home / relative, error);
  if (error) {
    return absl::NotFoundError(Cat("cannot read the data file '", location, "': ", error.message(),
                                   "; it must be copied or downloaded along with the model"));
  }
  if (!LiesUnder(path, home) && !LiesUnder(path, target_home)) {
    return BadModel("the data file '", location, "' is a link to a file outside the model's folder");
  }
  return path;
}

absl::StatusOr<std::shared_ptr<const MappedFile>> DataFiles::Open(std::string_view location) {
  if (const auto known = by_location_.find(location); known != by_location_.end()) return known->second;
  ASSIGN_OR_RETURN(const std::filesystem::path path, Resolve(location));
  std::shared_ptr<const MappedFile>& file = by_path_[path.string()];
  if (file == nullptr) {
    ASSIGN_OR_RETURN(file, MappedFile::Open(path));
    model_.files.push_back(file);
  }
  model_.had_external_data = true;
  return by_location_[location] = file;
}

absl::StatusOr<Tensor> DataFiles::Find(const ExternalEntries& entries, DType type,
                                       std::span<const int64_t> dims) {
  ASSIGN_OR_RETURN(const int64_t needed, TensorBytes(type, dims));
  ASSIGN_OR_RETURN(const int64_t offset, ByteCountIn("offset", entries.offset));
  ASSIGN_OR_RETURN(const int64_t length, ByteCountIn("length", entries.length));
  // ONNX Runtime reads a length of 0 as none.
  if (length != 0 && length != needed) {
    return BadModel("its external data has a length of ", length, " bytes, but ", type, dims, " needs ",
                    needed);
  }
  ASSIGN_OR_RETURN(auto file, Open(entries.location));
  const int64_t size = std::ssize(file->bytes());
  if (offset > size || needed > size - offset) {
    return BadModel("the data file '", entries.location, "' is too short: it has ", size, " bytes, and ",
                    needed, " are needed at offset ", offset,
                    file->bytes().starts_with("version https://git-lfs")
                        ? "; it is a Git LFS pointer, so run 'git lfs pull'"
                        : "; was it copied in full?");
  }
  return Tensor::Mapped(type, dims, {std::move(file), offset, needed});
}

}  // namespace onnxfold
