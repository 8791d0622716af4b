// What a run did and what it left, as plain data. Text holds the model's names as they are.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/result.h"

namespace onnxfold {
inline namespace api {

struct Drawing;  // The graphs before and after, for the HTML report alone.

struct Report {
  // Of the JSON. It grows only when a field changes its meaning or goes away.
  static constexpr int kSchemaVersion = 1;

  struct Size {
    int64_t nodes = 0;           // With those of subgraphs and functions, and without Constant.
    int64_t constants = 0;       // Initializers and Constant nodes.
    int64_t constant_bytes = 0;  // Of their elements.
    int64_t file_bytes = 0;      // With external data. For the result it is 0 until that is written.
  };

  struct Op {
    std::string name;  // "Conv", or "com.vendor::Op" outside ONNX's own domain.
    int64_t before = 0;
    int64_t after = 0;
  };

  struct Step {
    std::string name;
    int64_t count = 0;  // Of the edits that it made.
    double seconds = 0;
  };

  // Edits that a rule proposed and one check refused, at nodes that are still there.
  struct Declined {
    std::string rule;
    std::string check;  // "opset", "steps", "quantization"
    int64_t count = 0;
    std::string node;    // The first of them,
    std::string detail;  // and why.
  };

  // A node that is invalid, and was left in place.
  struct Diagnostic {
    struct Field {
      std::string label;  // "source shape"
      std::string text;   // "[2,batch]"
    };

    std::string node;
    std::string op;
    std::string check;  // Which check failed, where an op has several.
    std::string rule;   // The rule that was broken.
    std::vector<Field> operands;
    std::string message;  // All of the above in one line.
  };

  // Nodes that stayed for one reason.
  struct Leftover {
    std::string reason;
    std::string hint;  // A flag that would remove them, or empty.
    std::string op;
    std::vector<std::string> nodes;
  };

  // A rule of the user's that made no edit.
  struct UnfiredRule {
    std::string rule;
    std::string node;  // The root of its best match, or empty if it was tried nowhere.
    int64_t matched_nodes = 0;
    int64_t pattern_nodes = 0;
    std::string reason;  // What stopped it.
  };

  // A value of the original, and a rule that replaced it or changed its producer.
  struct Touch {
    std::string value;
    std::string rule;
  };

  // What one use of a rule, or of a pass, did to the nodes.
  struct Edit {
    struct Node {
      int id = 0;  // The same in every edit. The original's nodes count from 0.
      std::string name;
      std::string op;
    };

    std::string rule;
    bool rounds = false;  // The results may differ in their last bits.
    std::vector<Node> removed;
    std::vector<Node> added;
    std::vector<Node> changed;
  };

  // What the main graph needs on a device, under Options::align and Options::padding.
  struct Memory {
    struct Activation {
      std::string name;
      std::string type;              // "float[batch,3]"
      std::string formula;           // Its bytes before alignment and padding: "12*batch".
      std::optional<int64_t> bytes;  // On the device, if its dims are numbers.
    };

    int64_t weight_bytes = 0;
    std::optional<int64_t> peak_bytes;  // Of live activations in node order, if every size is a number.
    std::string peak_node;              // Where that peak is.
    std::vector<Activation> largest;
    int64_t unsized = 0;  // Activations whose type or rank is not known.
  };

  // The library runs no model: a caller that compares the two fills this in.
  struct Verification {
    enum class Outcome { kPassed, kFailed, kNotCompared };
    struct Output {
      std::string name;
      double max_abs_error = 0;
      double max_rel_error = 0;
      bool passed = false;
    };

    Outcome outcome = Outcome::kNotCompared;
    std::string detail;  // Why it failed, or why nothing was compared.
    double rtol = 0;
    double atol = 0;
    std::vector<std::string> runs;  // The sizes of each, as in "batch=1 seq=7".
    std::vector<Output> outputs;
    Touch first_difference;
  };

  // An input or an output of the main graph. An input that has a default is left out, unless it gets a value.
  struct Port {
    std::string name;
    std::string original_name;  // If it was renamed.
    std::string before;         // "float[batch,3]", or empty for one that is new.
    std::string after;          // Empty for one that is gone.
    // Each a number, a name or "?". Those of the result, or for an input that is gone, as they were pinned.
    std::vector<std::string> dims;
    std::string value;  // From Options::input_values.
  };

  // An op that no kernel, schema, function or plugin describes.
  struct UnknownOp {
    std::string name;
    int64_t count = 0;
    std::string node;           // The first.
    int64_t hidden_shapes = 0;  // The values whose shapes are not known because of it.
  };

  // A model as it was read.
  struct Inspection {
    struct Tensor {
      std::string name;
      std::string type;   // "float[batch,seq+past]"
      int64_t bytes = 0;  // Of a weight.
    };
    struct Count {
      std::string name;
      int64_t count = 0;
    };
    struct Opset {
      std::string domain;  // "ai.onnx" for ONNX's own.
      int64_t version = 0;
    };

    std::string file;
    int64_t ir_version = 0;
    std::vector<Opset> opsets;
    Size size;
    std::vector<Tensor> inputs;
    int64_t inputs_with_defaults = 0;  // Which are not listed.
    std::vector<Tensor> outputs;
    std::vector<Count> ops;  // The most frequent first.
    std::vector<Tensor> largest_weights;
    std::vector<UnknownOp> unknown_ops;
    // Of the dims, as "seq <= 512". Each holds whenever the model runs on inputs that are not empty.
    // There may be more.
    std::vector<std::string> requirements;
  };

  // Where two inspected models differ.
  struct Difference {
    std::string subject;  // "input x", "opset ai.onnx", "op Conv"
    std::string first;    // Empty if that model lacks it.
    std::string second;
  };

  // Whether the nodes, the constants or the inputs differ. Names and inferred shapes do not count.
  bool changed = false;
  Size before;
  Size after;
  double seconds = 0;        // Of loading, simplifying and writing.
  std::vector<Op> ops;       // By name.
  std::vector<Step> passes;  // In the order that they ran.
  std::vector<Step> rules;   // Those that fired.
  std::vector<std::string> assumptions;
  std::vector<Diagnostic> diagnostics;
  std::vector<std::string> warnings;
  std::vector<Leftover> leftovers;      // With Options::explain.
  std::vector<Touch> touched;           // With Options::trace, in order of time.
  std::optional<Memory> memory_before;  // With Options::memory.
  std::optional<Memory> memory_after;
  std::optional<Verification> verification;
  std::vector<Declined> declined;
  std::vector<std::string> unmet;  // With Options::check: what the options ask for, and the model lacks.
  std::vector<std::string> hints;  // Flags that would remove many more nodes.
  std::vector<UnfiredRule> unfired_rules;  // With Options::explain.
  std::vector<Edit> edits;                 // With Options::record_edits, in order of time.
  std::shared_ptr<const Drawing> drawing;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<UnknownOp> unknown_ops;   // Of the result.
  std::vector<Inspection> inspected;    // With Options::inspect.
  std::vector<Difference> differences;  // From CompareInspected.
};

// Of two reports made with Options::inspect. It has both models, as before and after, and their differences.
ONNXFOLD_API Result<Report> CompareInspected(const Report& first, const Report& second);

// The message Report of report.proto, under its field names. Bytes that are not UTF-8 become U+FFFD.
ONNXFOLD_API Result<std::string> ToJson(const Report& report);

}  // namespace api
}  // namespace onnxfold
