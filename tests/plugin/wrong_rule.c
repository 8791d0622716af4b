// A plugin whose one rule is wrong on purpose, and only at some sizes: it takes CumSum(x) for x, which
// holds only while the axis has at most one element. Verification has to catch it.
#include <onnxfold/plugin.h>

static OnnxfoldOutcome DropCumSum(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                                  void* data) {
  return host->replace(call, node->outputs[0], node->inputs[0]);
}

static OnnxfoldOutcome Setup(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                             void* data) {
  const OnnxfoldRule rule = {sizeof rule, "drop-cumsum", "Is wrong on purpose", "", "CumSum", DropCumSum};
  return host->add_rule(call, &rule);
}

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* host) {
  static const OnnxfoldPlugin plugin = {ONNXFOLD_ABI_VERSION, sizeof plugin, "wrong", Setup, NULL};
  return &plugin;
}
