// The onnxfold command, for the native program and for the Python package's.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxfold::cli {

// Is told of a run's progress, for a host that has no terminal.
using Watcher = std::function<void(std::string_view step, int64_t done, int64_t total)>;

// Returns the exit status, and leaves the model's memory to the end of the process. `arguments` lacks
// the program's name. `python` runs --verify, unless ONNXFOLD_PYTHON names another interpreter.
// If it is empty, that is the Python that installed the program, or else the one on PATH.
int RunCommand(const std::vector<std::string>& arguments, const std::string& python,
               const Watcher& watcher = {});

}  // namespace onnxfold::cli
