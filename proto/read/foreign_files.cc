#include "proto/read/foreign_files.h"

#include <string>

#include "absl/strings/ascii.h"

namespace onnxfold {

std::string_view ExplainForeignFile(std::string_view bytes, FileForm form) {
  const auto has_at = [&](size_t offset, std::string_view mark) {
    return bytes.size() >= offset && bytes.substr(offset).starts_with(mark);
  };
  std::string text(bytes.substr(0, 256));
  absl::StripLeadingAsciiWhitespace(&text);
  absl::AsciiStrToLower(&text);

  if (bytes.empty()) return "the file is empty";
  if (has_at(0, "version https://git-lfs")) {
    return "it is a Git LFS pointer, not the model; run 'git lfs pull' to fetch that";
  }
  if (has_at(0, "PK\x03\x04")) {
    return "it is a zip archive, such as a PyTorch checkpoint; unpack it, or export it with "
           "torch.onnx.export";
  }
  if (has_at(0, "\x80\x02") || has_at(0, "\x80\x03") || has_at(0, "\x80\x04") || has_at(0, "\x80\x05")) {
    return "it is a Python pickle, such as a PyTorch checkpoint; export it with torch.onnx.export";
  }
  if (text.starts_with("<!doctype html") || text.starts_with("<html")) {
    return "it is a web page (HTML), not a model; download the file itself, from its raw link";
  }
  if (has_at(0, "\x1F\x8B")) return "it is compressed with gzip; unpack it first";
  if (has_at(0, "\x89HDF")) return "it is an HDF5 file, such as a Keras model; convert it to ONNX first";
  if (has_at(0, "GGUF")) return "it is a GGUF file, not an ONNX model";
  if (has_at(4, "TFL3")) return "it is a TensorFlow Lite model; convert it to ONNX first";
  if (has_at(4, "ORTM"))
    return "it is in ONNX Runtime's own format; use the .onnx file that it was made from";
  if (has_at(7, std::string_view("\0{\"", 3)))
    return "it is a safetensors file, which holds weights but no graph";
  if (form != FileForm::kBinary) {
    if (has_at(0, "\x08")) return "it looks like a binary model; give it the extension .onnx";
    if (has_at(0, "\xFF\xFE") || has_at(0, "\xFE\xFF")) return "it is encoded as UTF-16; save it as UTF-8";
  } else if (text.starts_with("<") || text.starts_with("{") || text.starts_with("ir_version")) {
    return "it looks like text; a model in a text form needs the extension .onnxtxt, .textproto or .json";
  }
  return {};
}

}  // namespace onnxfold
