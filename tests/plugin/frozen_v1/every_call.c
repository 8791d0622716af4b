// A plugin for version 1 of the interface that calls each of the host's functions. Neither this file nor
// the header beside it may change: they stand for the plugins that are already built.
#include <onnxfold/plugin.h>
#include <string.h>

#define CHECK(condition) \
  if (!(condition)) return host->fail(call, #condition)

static OnnxfoldExpr Number(int64_t number) { return (OnnxfoldExpr){number, NULL}; }

// From a vector: a copy, its reverse, its doubles, and its length.
static OnnxfoldOutcome Define(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                              void* data) {
  const OnnxfoldValue* x = node->inputs[0];
  CHECK(strcmp(data, "op") == 0 && node->output_count == 4 && host->opset(call, node, "acme") == 1);
  if (x->type != ONNXFOLD_FLOAT) return host->decline(call, "it takes floats");
  const OnnxfoldField field = {"first dim", x->rank > 0 ? host->to_text(call, x->dims[0]) : ""};
  if (x->rank != 1) return host->invalid(call, "it takes a vector", "rank", &field, 1);
  const OnnxfoldExpr positive = host->compute(ONNXFOLD_LESS_EQUAL, Number(1), x->dims[0]);
  host->require(call, positive, "it takes at least one element");
  CHECK(host->prove(host->unknown) == ONNXFOLD_UNPROVEN);
  const OnnxfoldExpr length = host->select(positive, x->dims[0], Number(0));
  for (size_t i = 0; i < 3; ++i) host->set_shape(call, i, x->type, x->dims, 1);
  host->set_shape(call, 3, ONNXFOLD_INT64, NULL, 0);
  host->set_elements(call, 3, &length, 1);
  host->set_view(call, 0, x);
  if (!x->is_constant || !host->evaluate(call, x->count)) return ONNXFOLD_DONE;
  const int64_t last = x->count - 1, back = -1;
  host->set_slice(call, 1, x, &last, &back, &x->count);
  const double* in = host->acquire(call, x, ONNXFOLD_DOUBLE);
  double* out = host->write(call, 2, ONNXFOLD_DOUBLE);
  for (int64_t i = 0; in && out && i < x->count; ++i) out[i] = 2 * in[i];
  host->release(call, in);
  return ONNXFOLD_DONE;
}

// LeakyRelu(Sin(x)) becomes PRelu.
static OnnxfoldOutcome Apply(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                             void* data) {
  const OnnxfoldValue* x = node->inputs[0];
  const OnnxfoldAttribute* alpha = host->attribute(call, node, "alpha", ONNXFOLD_ATTRIBUTE_FLOAT);
  CHECK(alpha == node->attributes && node->attribute_count == 1);
  CHECK(strcmp(host->producer(call, x)->op, "Sin") == 0 && host->use_count(call, x) == 1);
  CHECK(host->user(call, x, 0)->outputs[0] == node->outputs[0]);
  const OnnxfoldValue* inputs[] = {x, host->constant(call, node, ONNXFOLD_FLOAT, NULL, 0, alpha->data)};
  const OnnxfoldNode* prelu = host->emit(call, node, "", "PRelu", inputs, 2, NULL, 0, 1);
  return prelu ? host->replace(call, node->outputs[0], prelu->outputs[0]) : ONNXFOLD_FAILED;
}

static OnnxfoldOutcome Run(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                           void* data) {
  for (size_t i = 0; (node = host->node_at(call, i)); ++i) host->warn(call, node->op);
  return ONNXFOLD_DONE;
}

static OnnxfoldOutcome Setup(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                             void* data) {
  const OnnxfoldOp op = {sizeof op, "acme", "Views", Define, "op", 0, 1, 1, 1};
  const OnnxfoldRule rule = {sizeof rule, "to-prelu", "", "", "LeakyRelu", Apply, NULL, ONNXFOLD_LATE};
  const OnnxfoldPass pass = {sizeof pass, "list-ops", "", ONNXFOLD_STAGE_FINISH, Run, NULL};
  CHECK(host->has_flag(call, "exact") && !host->has_flag(call, "lower-dialects"));
  host->add_op(call, &op);
  host->add_rule(call, &rule);
  return host->add_pass(call, &pass);
}

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* host) {
  static const OnnxfoldPlugin plugin = {ONNXFOLD_ABI_VERSION, sizeof plugin, "frozen", Setup, NULL};
  return host->abi_version == 1 && host->struct_size >= sizeof *host ? &plugin : NULL;
}
