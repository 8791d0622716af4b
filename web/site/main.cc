// The command as the page's worker runs it.
#include "platform/browser/page.h"
#include "plugin/cli/command.h"

int main(int argc, char** argv) {
  return onnxfold::cli::RunCommand({argv + 1, argv + argc}, "", onnxfold::TellPageOfProgress);
}
