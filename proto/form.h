// The forms that a model's file can have, and conversion between the text ones and the binary one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace onnxfold {

enum class FileForm : uint8_t { kBinary, kOnnxText, kTextProto, kJson };

// By the extension, in either case. One that ONNX does not list means binary.
FileForm FormOf(const std::filesystem::path& path);

absl::StatusOr<std::string> TextToBinary(std::string_view text, FileForm form);
absl::StatusOr<std::string> BinaryToText(std::string_view binary, FileForm form);

}  // namespace onnxfold
