// A plugin that commits the fault which the environment variable FAULT names.
#include <onnxfold/plugin.h>
#include <stdlib.h>
#include <string.h>

static int Is(const char* fault) { return strcmp(getenv("FAULT"), fault) == 0; }

static OnnxfoldOutcome Callback(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                                void* data) {
  if (Is("silent_rule")) return ONNXFOLD_FAILED;
  if (Is("misplaced_call")) return host->set_shape(call, 0, ONNXFOLD_FLOAT, NULL, 0);
  if (Is("ignored_error")) {
    const float zero = 0;
    host->replace(call, node->outputs[0], host->constant(call, node, ONNXFOLD_FLOAT, NULL, 0, &zero));
    return ONNXFOLD_DONE;
  }
  return host->fail(call, "the device is on fire");
}

static OnnxfoldOutcome Setup(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                             void* data) {
  OnnxfoldOp op = {sizeof op, "acme", "Op", Callback};
  OnnxfoldRule rule = {sizeof rule, "faulty-rule", "", "", "Sin", Callback};
  const OnnxfoldPass pass = {sizeof pass, "faulty-pass", "", ONNXFOLD_STAGE_FINISH, Callback};
  if (Is("failing_setup")) return Callback(host, call, node, data);
  if (Is("failing_pass")) return host->add_pass(call, &pass);
  if (Is("duplicate_op")) host->add_op(call, &op);
  if (Is("built_in_op")) op.domain = "", op.name = "Sin";
  if (Is("short_struct")) op.struct_size = 8;
  if (Is("failing_op") || Is("duplicate_op") || Is("built_in_op") || Is("short_struct")) {
    return host->add_op(call, &op);
  }
  if (Is("duplicate_rule")) host->add_rule(call, &rule);
  if (Is("built_in_rule")) rule.name = "fold-constants";
  return host->add_rule(call, &rule);
}

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* host) {
  static const OnnxfoldPlugin plugin = {ONNXFOLD_ABI_VERSION, sizeof plugin, "faulty", Setup, NULL};
  static const OnnxfoldPlugin future = {99, sizeof future, "faulty", Setup, NULL};
  if (Is("no_descriptor")) return NULL;
  return Is("wrong_version") ? &future : &plugin;
}
