// Has the Python package compare two models in ONNX Runtime, in a process of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {

struct VerifyOptions {
  std::string python;
  std::vector<std::string> inputs;  // Files in NumPy's .npz format.
  std::vector<std::string> shapes;  // "name:1,3,224,224"
  std::optional<double> rtol;
  std::optional<double> atol;
  int runs = 0;                               // The least number of runs on generated inputs.
  std::vector<std::string> arrays;            // "name:file.npy", each in place of a generated input.
  std::string fill = "random";                // Of generated inputs.
  std::vector<std::string> custom_libraries;  // Of ops for ONNX Runtime.
};

// `options` and `report` are those of the run that made `result`. An error is a fault in `verify`, or
// that `keep_waiting` returned false.
Result<Report::Verification> Verify(const std::filesystem::path& original,
                                    const std::filesystem::path& result, const Options& options,
                                    const Report& report, const VerifyOptions& verify,
                                    const std::function<bool(int64_t done, int64_t total)>& keep_waiting);

// From the Python package's encoding of it.
Report::Verification DecodeVerification(std::string_view reply);

}  // namespace onnxfold::cli
