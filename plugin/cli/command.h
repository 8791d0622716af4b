// The onnxfold command, for the native program and for the Python package's.
#pragma once

#include <string>
#include <vector>

namespace onnxfold::cli {

// Returns the exit status, and leaves the model's memory to the end of the process. `arguments` lacks
// the program's name. `python` runs --verify, unless ONNXFOLD_PYTHON names another interpreter.
// If it is empty, that is the Python that installed the program, or else the one on PATH.
int RunCommand(const std::vector<std::string>& arguments, const std::string& python);

}  // namespace onnxfold::cli
