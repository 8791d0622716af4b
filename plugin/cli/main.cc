#include <cstdio>
#include <cstdlib>

#include "platform/hints.h"
#include "platform/process.h"
#include "plugin/cli/command.h"

int main(int argc, char** argv) {
  onnxfold::KeepFreedMemory();
  const int status = onnxfold::cli::RunCommand(onnxfold::ProgramArguments(argc, argv), "");
  // The system frees memory far sooner than destructors do.
  std::fflush(nullptr);
  std::_Exit(status);
}
