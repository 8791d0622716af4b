#include "plugin/cli/help.h"

namespace onnxfold::cli {
namespace {

// This fits a terminal of 80 by 24.
constexpr char kFirstScreen[] =
    R"(Simplifies an ONNX model: folds its constants and its shape arithmetic.

Usage: onnxfold [flags] IN OUT        - is standard input or output
       onnxfold [flags] IN            a dry run, which writes no model
       onnxfold [flags] --check MODEL_OR_FOLDER...

Common jobs, as flags after `onnxfold in.onnx out.onnx`:
  Simplify, and keep dims dynamic     (no flag)
  Compare with the original           --verify
  Fix an input's shape                --input-shape images:1,3,640,640
  Pin or bound named dims             --dim batch=1 --dim seq=1..4096
  Convert to another opset            --opset 13
  Cut a part out                      --outputs logits
  Learn why shape nodes stayed        --explain
  Write a summary                     --report report.md
)";

constexpr char kExitStatuses[] = R"(
Exit status (OUT changes only with 0):
  0  done
  1  --verify, --check or --strict found a fault, or an avoided op remains
  2  bad input or usage, or a file could not be written
  3  --verify could compare nothing

onnxsim's flags work too.
)";

}  // namespace

std::string HelpText(const std::vector<Flag>& flags) {
  return kFirstScreen + DescribeFlags(flags) + kExitStatuses;
}

}  // namespace onnxfold::cli
