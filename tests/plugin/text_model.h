// Models for the API's tests, from ONNX's text form.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "../new_folder.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {

class TextModelTest : public testing::Test {
 protected:
  TextModelTest() : folder_(NewFolder()) {}
  ~TextModelTest() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path PathOf(const char* name) const { return folder_ / name; }
  int64_t FileCount() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

  std::filesystem::path Write(const std::string& graph) const {
    // Windows does not let a file be rewritten while an earlier result maps it.
    std::filesystem::path path = folder_ / ("in" + std::to_string(FileCount()) + ".onnxtxt");
    EXPECT_TRUE(std::ofstream(path) << R"(<ir_version: 8, opset_import: ["" : 17, "acme" : 1]>)" << graph);
    return path;
  }
  Result<Simplified> Simplify(const std::string& graph, const Options& options = {}) const {
    return Simplified::FromFile(Write(graph), options);
  }

  static std::string Contents(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
  }
  static int64_t CountAfter(const Report& report, const std::string& op) {
    for (const Report::Op& entry : report.ops) {
      if (entry.name == op) return entry.after;
    }
    return 0;
  }

 private:
  std::filesystem::path folder_;
};

template <typename T>
testing::AssertionResult Succeeds(const Result<T>& result) {
  return result.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << result.error().message;
}

template <typename T>
testing::AssertionResult Fails(const Result<T>& result, Error::Kind kind, const std::string& words) {
  if (result.ok()) return testing::AssertionFailure() << "it succeeded";
  if (result.error().kind == kind && result.error().message.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "kind " << static_cast<int>(result.error().kind) << ": "
                                     << result.error().message;
}

}  // namespace onnxfold
