#include "proto/write/data_plan.h"

#include <algorithm>
#include <system_error>

#include "absl/strings/match.h"
#include "ir/text.h"
#include "platform/paths.h"
#include "proto/model_io.h"
#include "proto/read/data_files.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

// Shape inference does not read external data, so small tensors stay in the model, as in ONNX's writer.
constexpr int64_t kSmallestExternalBytes = 1024;
// So does a longer vector of integers, which may be a Split's sizes, here or in a function that gets it.
constexpr int64_t kLargestInlineVectorBytes = 16 << 20;
// Runtimes can map a tensor that starts on a page. For a small one, that is not worth the padding.
constexpr int64_t kPageBytes = 4096;
constexpr int64_t kSmallestPagedBytes = 256 << 10;
constexpr int64_t kElementAlignment = 16;

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code error;
  return fs::equivalent(a, b, error);
}

bool ReadsFile(const Model& model, const fs::path& path) {
  return std::ranges::any_of(model.files, [&](const auto& file) { return IsSameFile(file->path(), path); });
}

// Whether replacing `output` replaces the file that `path` leads to. A hard link to it keeps the old one.
bool LeadsTo(const fs::path& path, const fs::path& output) {
  std::error_code error;
  return RealPath(path, error) == output ||
         RealPath(fs::absolute(path, error).parent_path(), error) / path.filename() == output;
}

bool IsNeeded(const fs::path& data, const Model& model, const fs::path& output, bool reuse) {
  std::error_code error;
  if (!fs::exists(data, error)) return false;
  if (!fs::is_regular_file(data, error)) return true;
  if (ReadsFile(model, data) && (reuse || !LeadsTo(model.files[0]->path(), output))) return true;
  for (fs::directory_iterator entry(output.parent_path(), error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (!absl::EqualsIgnoreCase(path.extension().string(), ".onnx") || LeadsTo(path, output)) continue;
    const auto neighbour = LoadModel(path);
    if (neighbour.ok() && ReadsFile(**neighbour, data)) return true;
  }
  return false;
}

}  // namespace

DataLayout::DataLayout(const Model& model, const fs::path& output, bool reuse) {
  // The first file is the model itself.
  for (size_t i = 1; reuse && i < model.files.size(); ++i) {
    const fs::path& path = model.files[i]->path();
    if (LiesUnder(path, output.parent_path()) && path != output) {
      reusable_[model.files[i].get()] = path.lexically_relative(output.parent_path()).generic_string();
    }
  }
}

std::optional<ExternalPlace> DataLayout::Place(const Tensor& tensor, const std::string& location) {
  const int64_t size = tensor.file_bytes();
  const bool is_operand =
      tensor.dims().size() <= 1 && (tensor.dtype() == DType::kInt64 || tensor.dtype() == DType::kInt32);
  if (size < (is_operand ? kLargestInlineVectorBytes : kSmallestExternalBytes)) return std::nullopt;
  const int64_t alignment = size >= kSmallestPagedBytes ? kPageBytes : kElementAlignment;
  const int64_t offset = (data_.size() + alignment - 1) / alignment * alignment;
  if (const FileRange* range = tensor.range()) {
    const auto [known, is_new] = offsets_.try_emplace({range->file.get(), range->offset, size}, offset);
    if (const auto file = reusable_.find(range->file.get()); file != reusable_.end()) {
      if (is_new) reused_bytes_ += size;
      return ExternalPlace{file->second, range->offset};
    }
    if (!is_new) return ExternalPlace{location, known->second};
  }
  data_.bytes.append(offset - data_.size(), '\0');
  data_.AddHole(tensor);
  return ExternalPlace{location, offset};
}

fs::path ChooseDataPath(const Model& model, const fs::path& output, bool reuse) {
  fs::path data = fs::path(output).concat(".data");
  for (int number = 1; IsNeeded(data, model, output, reuse); ++number) {
    data = fs::path(output).concat(Cat(".", number, ".data"));
  }
  return data;
}

}  // namespace onnxfold
