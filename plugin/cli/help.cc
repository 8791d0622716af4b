#include "plugin/cli/help.h"

namespace onnxfold::cli {
namespace {

// This fits a terminal of 80 by 24.
constexpr char kFirstScreen[] =
    R"(Simplifies an ONNX model: folds its constants and its shape arithmetic.

Usage: onnxfold [flags] IN OUT        - is standard input or output
       onnxfold [flags] IN            a dry run, which writes no model
       onnxfold [flags] --check MODEL_OR_FOLDER...
       onnxfold --inspect MODEL [OTHER]

Common jobs, as flags after `onnxfold in.onnx out.onnx`:
  Simplify, and keep dims dynamic     (no flag)
  Compare with the original           --verify
  Fix an input's shape                --input-shape images:1x3x640x640
  Pin or bound named dims             --dim batch=1,seq=1..4096
  Fail unless all shapes are fixed    --require-static
  Make a batch of 1 dynamic           --dynamic-batch batch
  Convert to another opset            --opset 13
  Cut a part out                      --inputs features --outputs logits
  Make a constant of an input         --input-value sr=16000
  Rename an input or an output        --rename input.1=images
  Learn why shape nodes stayed        --explain
  Write a summary                     --report report.md
)";

constexpr char kExitStatuses[] = R"(
Exit status (OUT changes only with 0):
  0  done
  1  a check failed: --verify, --check, --strict, --require-static, --avoid-op
  2  bad input or usage, a request that cannot be met, or a failed write
  3  --verify could compare nothing

onnxsim's flags work too.
)";

}  // namespace

std::string HelpText(const std::vector<Flag>& flags) {
  return kFirstScreen + DescribeFlags(flags) + kExitStatuses;
}

}  // namespace onnxfold::cli
