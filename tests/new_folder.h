// A folder for one test's files.
#pragma once

#include <filesystem>
#include <random>
#include <string>

namespace onnxfold {

// Empty, among the system's temporary files. Its name is not ASCII, as a user's may not be.
inline std::filesystem::path NewFolder() {
  std::filesystem::path folder;
  do {
    folder = std::filesystem::temp_directory_path() / u8"onnxfold 模型 ";
    folder += std::to_string(std::random_device()());
  } while (!std::filesystem::create_directory(folder));
  return folder;
}

}  // namespace onnxfold
