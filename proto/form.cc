#include "proto/form.h"

#include "absl/strings/ascii.h"

namespace onnxfold {

FileForm FormOf(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".onnxtxt" || extension == ".onnxtext") return FileForm::kOnnxText;
  if (extension == ".json" || extension == ".onnxjson") return FileForm::kJson;
  for (const char* spelling : {".textproto", ".txtpb", ".prototxt", ".pbtxt"}) {
    if (extension == spelling) return FileForm::kTextProto;
  }
  return FileForm::kBinary;
}

}  // namespace onnxfold
