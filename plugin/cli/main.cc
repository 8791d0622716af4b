#include <cstdio>
#include <cstdlib>

#include "plugin/cli/command.h"

int main(int argc, char** argv) {
  const int status = onnxfold::cli::RunCommand({argv + 1, argv + argc}, "python3");
  // The system frees memory far sooner than destructors do.
  std::fflush(nullptr);
  std::_Exit(status);
}
