// A plugin in plain C with one op. acme.Repeat repeats each element along the last axis `times` times.
#include <onnxfold/plugin.h>

static OnnxfoldOutcome DefineRepeat(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                                    void* data) {
  const OnnxfoldValue* x = node->inputs[0];
  const OnnxfoldAttribute* attribute = host->attribute(call, node, "times", ONNXFOLD_ATTRIBUTE_INT);
  const int64_t times = attribute ? *(const int64_t*)attribute->data : 2;
  if (x->rank < 1 || times < 1) return host->invalid(call, "it needs an axis, and times >= 1", "", NULL, 0);

  // The shape, whether the dims are numbers or symbols.
  OnnxfoldExpr dims[ONNXFOLD_MAX_RANK];
  for (int axis = 0; axis < x->rank; ++axis) dims[axis] = x->dims[axis];
  dims[x->rank - 1] = host->compute(ONNXFOLD_MUL, dims[x->rank - 1], (OnnxfoldExpr){.number = times});
  host->set_shape(call, 0, x->type, dims, x->rank);

  // The symbolic value, as when x is the result of a Shape.
  OnnxfoldExpr elements[64];
  if (x->elements && x->count <= 64 / times) {
    for (int64_t i = 0; i < x->count * times; ++i) elements[i] = x->elements[i / times];
    return host->set_elements(call, 0, elements, x->count * times);
  }

  // The constant value, if x is a constant and the result fits the budget.
  if (x->type != ONNXFOLD_FLOAT || !host->evaluate(call, x->count)) return ONNXFOLD_DONE;
  const float* in = host->acquire(call, x, ONNXFOLD_FLOAT);
  float* out = host->write(call, 0, ONNXFOLD_FLOAT);
  for (int64_t i = 0; in && out && i < x->count * times; ++i) out[i] = in[i / times];
  return ONNXFOLD_DONE;
}

static OnnxfoldOutcome Setup(const OnnxfoldHost* host, OnnxfoldCall* call, const OnnxfoldNode* node,
                             void* data) {
  const OnnxfoldOp op = {.struct_size = sizeof op,
                         .domain = "acme",
                         .name = "Repeat",
                         .define = DefineRepeat,
                         .required_inputs = 1};
  return host->add_op(call, &op);
}

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* host) {
  static const OnnxfoldPlugin plugin = {ONNXFOLD_ABI_VERSION, sizeof plugin, "repeat", Setup, NULL};
  return &plugin;
}
