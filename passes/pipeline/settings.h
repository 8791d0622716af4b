// What the user asked of a run. Include this in source files alone: it changes with every new option.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "kernels/op/call.h"
#include "onnxfold/option_values.h"

namespace onnxfold {

class Journal;

// It has a member for each field of proto/options.proto. Text is spelled as on the command line.
struct Settings : OptionValues {
  FoldOptions fold;        // Those that kernels see.
  bool trace = false;      // RunLog::touched.
  bool verify_ir = false;  // After each pass.
  bool before_cut =
      false;  // The run only finds the types for --inputs, so flags may name what is not there yet.
  Journal* journal = nullptr;  // If a report wants the edits.
  // Called now and then. The run is cancelled if it returns false.
  std::function<bool(std::string_view pass, int64_t done, int64_t total)> progress;
};

}  // namespace onnxfold
