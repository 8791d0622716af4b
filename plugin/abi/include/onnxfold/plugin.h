// The plugin interface, in C99: adds ops, rules and passes to a run. A plugin links with nothing.
//
// Every pointer that the host hands out is good until the callback returns. After a call of the host
// has failed, later calls do nothing, and that first failure is the callback's outcome.
#ifndef ONNXFOLD_PLUGIN_H_
#define ONNXFOLD_PLUGIN_H_

// NOLINTBEGIN: this is C.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Within one version, enums and the structs that have a size or come from the host grow at their ends.
#define ONNXFOLD_ABI_VERSION 1
// No value has more axes.
#define ONNXFOLD_MAX_RANK 64

// One run of one callback.
typedef struct OnnxfoldCall OnnxfoldCall;
typedef struct OnnxfoldHost OnnxfoldHost;

typedef int32_t OnnxfoldOutcome;
enum {
  ONNXFOLD_DONE = 0,      // Also when an op gave only shapes, or a rule did not match.
  ONNXFOLD_DECLINED = 1,  // The node may be fine, but no more is proven. Shapes that were set are kept.
  ONNXFOLD_INVALID = 2,   // Running the node would fail. It stays, with a diagnostic.
  ONNXFOLD_FAILED = 3     // The run ends with an error, and writes nothing.
};

// Element types have ONNX's codes. These are the common ones.
enum {
  ONNXFOLD_FLOAT = 1,
  ONNXFOLD_UINT8 = 2,
  ONNXFOLD_INT8 = 3,
  ONNXFOLD_INT32 = 6,
  ONNXFOLD_INT64 = 7,
  ONNXFOLD_STRING = 8,
  ONNXFOLD_BOOL = 9,
  ONNXFOLD_FLOAT16 = 10,
  ONNXFOLD_DOUBLE = 11
};

// An integer: `number` if `symbolic` is null, and else an expression in the model's dims, or unknown.
typedef struct OnnxfoldExpr {
  int64_t number;
  const void* symbolic;
} OnnxfoldExpr;

// Truth values are 0 and 1. An unknown operand, overflow or division by 0 gives unknown.
enum {
  ONNXFOLD_ADD = 0,
  ONNXFOLD_SUB = 1,
  ONNXFOLD_MUL = 2,
  ONNXFOLD_FLOOR_DIV = 3,
  ONNXFOLD_FLOOR_MOD = 4,
  ONNXFOLD_MIN = 5,
  ONNXFOLD_MAX = 6,
  ONNXFOLD_BROADCAST = 7,
  ONNXFOLD_EQUAL = 8,
  ONNXFOLD_LESS_EQUAL = 9
};

enum { ONNXFOLD_DISPROVEN = 0, ONNXFOLD_PROVEN = 1, ONNXFOLD_UNPROVEN = 2 };

// A value, and what is proven about it.
typedef struct OnnxfoldValue {
  const char* name;  // Empty in an op's definition.
  int32_t type;      // 0 if it is not known, or the value is no tensor.
  int32_t rank;      // -1 likewise.
  const OnnxfoldExpr* dims;
  int64_t count;  // Of its elements, or -1 if some dim is not a number.
  // For a small tensor of integers or bools, `count` of them in row-major order. Else null.
  const OnnxfoldExpr* elements;
  int32_t is_constant;  // `acquire` gives its bytes.
} OnnxfoldValue;

// Attribute types have ONNX's codes too.
enum {
  ONNXFOLD_ATTRIBUTE_FLOAT = 1,
  ONNXFOLD_ATTRIBUTE_INT = 2,
  ONNXFOLD_ATTRIBUTE_STRING = 3,
  ONNXFOLD_ATTRIBUTE_FLOATS = 6,
  ONNXFOLD_ATTRIBUTE_INTS = 7
};

typedef struct OnnxfoldAttribute {
  const char* name;
  int32_t type;
  size_t count;      // Of the floats, int64s or chars at `data`. 0 for a type that is not listed above.
  const void* data;  // Text does not end with a NUL.
} OnnxfoldAttribute;

// A node as it stood when the host handed it out.
typedef struct OnnxfoldNode {
  const char* name;
  const char* domain;  // Empty for ONNX's own.
  const char* op;
  size_t input_count;
  const OnnxfoldValue* const* inputs;  // Null where one is omitted.
  size_t output_count;
  const OnnxfoldValue* const* outputs;  // Likewise, and all null in an op's definition.
  size_t attribute_count;
  const OnnxfoldAttribute* attributes;
} OnnxfoldNode;

// A line of a diagnostic, as in {"source shape", "[2,3]"}.
typedef struct OnnxfoldField {
  const char* label;
  const char* text;
} OnnxfoldField;

// `node` is null for a pass and for a plugin's setup.
typedef OnnxfoldOutcome (*OnnxfoldCallback)(const OnnxfoldHost* host, OnnxfoldCall* call,
                                            const OnnxfoldNode* node, void* data);

enum {
  ONNXFOLD_ROUNDS = 1,     // Op or rule: it may move a float's last bits, so --exact does without it.
  ONNXFOLD_RANDOM = 2,     // Op: never folded, and never merged with its twin.
  ONNXFOLD_VIEW = 4,       // Op: output 0 is input 0 under another shape.
  ONNXFOLD_ANY_INPUT = 8,  // Op: it is also called when an input's type or rank is not known.
  ONNXFOLD_LATE = 16       // Rule: it waits until the other rules have nothing left to do.
};

// An op's shapes, constant values and symbolic values, in one definition. That runs again whenever
// more is known about the node's inputs, so it keeps no state.
typedef struct OnnxfoldOp {
  size_t struct_size;
  const char* domain;
  const char* name;
  OnnxfoldCallback define;
  void* data;
  uint32_t flags;
  int32_t required_inputs;  // The first inputs, which `define` may read unchecked.
  int64_t since;            // The versions of the domain that it holds for.
  int64_t until;            // 0 for no end.
} OnnxfoldOp;

// A rewrite that is offered each valid node of one op, and again when a neighbour changes.
typedef struct OnnxfoldRule {
  size_t struct_size;
  const char* name;  // For --skip and the report. One plugin's rules on different ops may share one.
  const char* summary;
  const char* root_domain;
  const char* root_op;
  OnnxfoldCallback apply;
  void* data;
  uint32_t flags;
} OnnxfoldRule;

enum {
  ONNXFOLD_STAGE_PREPARE = 0,   // Once, before shapes are inferred.
  ONNXFOLD_STAGE_SIMPLIFY = 1,  // Over and over, until no pass or rule makes an edit.
  ONNXFOLD_STAGE_FINISH = 2     // Once, and nothing folds afterwards.
};

typedef struct OnnxfoldPass {
  size_t struct_size;
  const char* name;
  const char* summary;
  int32_t stage;
  OnnxfoldCallback run;
  void* data;
} OnnxfoldPass;

// The host copies the text and the arrays that it keeps. Null text is empty text.
struct OnnxfoldHost {
  uint32_t abi_version;
  size_t struct_size;
  OnnxfoldExpr unknown;

  // In a plugin's setup.
  OnnxfoldOutcome (*add_op)(OnnxfoldCall* call, const OnnxfoldOp* op);
  OnnxfoldOutcome (*add_rule)(OnnxfoldCall* call, const OnnxfoldRule* rule);
  OnnxfoldOutcome (*add_pass)(OnnxfoldCall* call, const OnnxfoldPass* pass);
  // Whether the run has "exact" or "lower-dialects" set. 0 for any other name.
  int32_t (*has_flag)(OnnxfoldCall* call, const char* name);

  // Anywhere.
  OnnxfoldOutcome (*fail)(OnnxfoldCall* call, const char* message);
  OnnxfoldExpr (*compute)(int32_t operation, OnnxfoldExpr a, OnnxfoldExpr b);
  OnnxfoldExpr (*select)(OnnxfoldExpr condition, OnnxfoldExpr if_true, OnnxfoldExpr if_false);
  int32_t (*prove)(OnnxfoldExpr condition);
  const char* (*to_text)(OnnxfoldCall* call, OnnxfoldExpr expr);
  // Null if it is absent. One of another type ends the run.
  const OnnxfoldAttribute* (*attribute)(OnnxfoldCall* call, const OnnxfoldNode* node, const char* name,
                                        int32_t type);
  // The version of a domain that the node's graph imports, or 0.
  int64_t (*opset)(OnnxfoldCall* call, const OnnxfoldNode* node, const char* domain);
  // A numeric constant's elements, aligned and converted to `type`, with a byte for each one that is
  // narrower. They take memory until `release` or the callback's end. Null on failure.
  const void* (*acquire)(OnnxfoldCall* call, const OnnxfoldValue* value, int32_t type);
  void (*release)(OnnxfoldCall* call, const void* elements);

  // In an op's definition. It sets an output's shape first, and then perhaps its contents.
  OnnxfoldOutcome (*decline)(OnnxfoldCall* call, const char* reason);
  // Without fields, the diagnostic lists the inputs. `check` tells an op's checks apart.
  OnnxfoldOutcome (*invalid)(OnnxfoldCall* call, const char* rule, const char* check,
                             const OnnxfoldField* fields, size_t field_count);
  // What every runtime demands of the node. Invalid if disproven, and else a fact that rewrites rely on.
  OnnxfoldOutcome (*require)(OnnxfoldCall* call, OnnxfoldExpr condition, const char* rule);
  // An unknown dim becomes a symbol of its own. A rank of -1 sets the type alone.
  OnnxfoldOutcome (*set_shape)(OnnxfoldCall* call, size_t output, int32_t type, const OnnxfoldExpr* dims,
                               int32_t rank);
  // The contents of a small tensor of integers or bools. One that may not fit its type becomes unknown.
  OnnxfoldOutcome (*set_elements)(OnnxfoldCall* call, size_t output, const OnnxfoldExpr* elements,
                                  size_t count);
  // The output has the input's elements, constant or symbolic, in their order. No byte is copied.
  OnnxfoldOutcome (*set_view)(OnnxfoldCall* call, size_t output, const OnnxfoldValue* input);
  // The same for the elements at starts[axis] + i * steps[axis], for i below counts[axis], on each axis
  // of an input whose dims are numbers.
  OnnxfoldOutcome (*set_slice)(OnnxfoldCall* call, size_t output, const OnnxfoldValue* input,
                               const int64_t* starts, const int64_t* steps, const int64_t* counts);
  // Whether to compute now: all inputs are numeric constants, and `work`, in scalar operations, and the
  // outputs' sizes fit the budgets.
  int32_t (*evaluate)(OnnxfoldCall* call, int64_t work);
  // After `evaluate`: zeroed room for an output whose dims are numbers. `type` is the output's own, or
  // float, double or int64, which is rounded to it on return. Null if it is too large, and on failure.
  void* (*write)(OnnxfoldCall* call, size_t output, int32_t type);

  // In a rule or a pass. No function hands out a node that the user asked to keep.
  void (*warn)(OnnxfoldCall* call, const char* message);
  // The nodes at the first call, subgraphs and functions included, in order. Null past the last.
  const OnnxfoldNode* (*node_at)(OnnxfoldCall* call, size_t index);
  const OnnxfoldNode* (*producer)(OnnxfoldCall* call, const OnnxfoldValue* value);
  // Being an output of a graph is a use too, whose user is null.
  size_t (*use_count)(OnnxfoldCall* call, const OnnxfoldValue* value);
  const OnnxfoldNode* (*user)(OnnxfoldCall* call, const OnnxfoldValue* value, size_t index);
  // A new node in front of `before`, whose outputs have their shapes at once. If nothing comes to use
  // it, it goes again. The model must import its domain. Null on failure.
  const OnnxfoldNode* (*emit)(OnnxfoldCall* call, const OnnxfoldNode* before, const char* domain,
                              const char* op, const OnnxfoldValue* const* inputs, size_t input_count,
                              const OnnxfoldAttribute* attributes, size_t attribute_count,
                              size_t output_count);
  // A numeric constant that `before` can read, from elements laid out as `acquire` gives them.
  const OnnxfoldValue* (*constant)(OnnxfoldCall* call, const OnnxfoldNode* before, int32_t type,
                                   const int64_t* dims, int32_t rank, const void* elements);
  // Moves every use of a node's result to a value that equals it. What is left dead goes on return.
  OnnxfoldOutcome (*replace)(OnnxfoldCall* call, const OnnxfoldValue* old_value,
                             const OnnxfoldValue* new_value);
};

typedef struct OnnxfoldPlugin {
  uint32_t abi_version;  // ONNXFOLD_ABI_VERSION.
  size_t struct_size;
  const char* name;
  OnnxfoldCallback setup;  // Called at the start of each run.
  void* data;
} OnnxfoldPlugin;

// The one function that a plugin's library exports. It may return null to refuse a host.
#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* host);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // ONNXFOLD_PLUGIN_H_
