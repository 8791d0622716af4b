// The C++ API: simplifies an ONNX model in a file or in memory.
//
//   auto report = onnxfold::SimplifyFile("model.onnx", "out.onnx");
//   if (!report.ok()) std::cerr << report.error().message;
//
// Runs share no state, so each thread may have one. Structs and enums grow at their ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/report.h"
#include "onnxfold/result.h"

struct OnnxfoldPlugin;  // See onnxfold/plugin.h.

namespace onnxfold {
inline namespace api {

// Each has the meaning, and for text the spelling, of the command's flag of that name.
struct Options {
  static constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();
  static constexpr int64_t kLatestOpset = kUnlimited;

  // What may be assumed.
  std::vector<std::string> input_shapes;  // "name:1,3,224,224"
  std::vector<std::string> dims;          // "batch=1", "seq=1..4096"
  std::vector<std::string> assumptions;   // "height % 32 == 0"
  bool distinct_dims = false;

  // What may be done.
  int64_t max_growth = int64_t{1} << 20;  // In bytes, for each folded result.
  bool exact = false;
  bool strict = false;
  bool fold_dequantize = false;
  bool inline_functions = false;
  bool no_reshape_zero = false;
  bool lower_dialects = false;
  std::vector<std::string> skip;  // Passes, rules and plugins, by name.
  // If set, only these passes and the required ones run, in this order within each stage.
  std::optional<std::vector<std::string>> passes;

  // Changes to the interface.
  std::vector<std::string> outputs;
  std::vector<std::string> unused_outputs;  // All other outputs are kept.
  std::vector<std::string> keep;
  std::vector<std::string> keep_ops;
  bool freeze_initializers = false;
  int64_t opset = 0;  // 0 keeps the model's.

  // How the result is written to a file.
  bool external_data = false;
  bool reuse_external_data = false;

  // What else the report holds.
  bool explain = false;
  bool trace = false;  // Report::touched.
  bool memory = false;
  int64_t align = 1;
  int64_t padding = 0;

  // One's own ops, rules and passes: libraries to load, and descriptors that outlive the run.
  std::vector<std::filesystem::path> plugins;
  std::vector<const OnnxfoldPlugin*> linked_plugins;

  int threads = 0;  // 0 is one for each core. The result does not depend on it.
  // Called now and then on the calling thread, with a pass's name or "write". False cancels the run.
  std::function<bool(std::string_view step, int64_t done, int64_t total)> progress;

  // More options. Members that differ from their defaults override it, and lists add to its lists.
  std::string target;
  std::vector<std::string> avoid_ops;  // "Gelu", or "DOMAIN::Op".

  std::vector<std::string> overwrite_input_shapes;
  bool keep_initializers = false;
  int64_t external_data_threshold = kUnlimited;
  // The model is meant to be a result of these options. It is one unless Report::changed or Report::unmet
  // says no.
  bool check = false;
  std::vector<std::string> ranges;  // Of the inputs' elements: "image=0..1".
  bool fuse_attention = false;

  std::vector<std::string> lower;  // As avoid_ops, but what remains is only a warning. It takes forms too.
  bool symbolic_value_info = false;
  // One's own rules: rule files, the text of such files, and their functions as serialised FunctionProtos.
  std::vector<std::filesystem::path> rules;
  std::vector<std::string> rule_texts;
  std::vector<std::string> rule_functions;
  bool fold_quantize = false;
  bool record_edits = false;              // Report::edits.
  std::vector<std::string> inputs;        // Inner values that become inputs.
  std::vector<std::string> input_values;  // "sr=16000", "mask=mask.npy"
  bool drop_unused_inputs = false;
  std::vector<std::string> rename;  // "old=new"
  std::string dynamic_batch;        // The new dim's name.
  bool require_static = false;
  bool inspect = false;  // Report::inspected.
};

// What is proven about a tensor.
struct InferredType {
  struct Dim {
    std::optional<int64_t> size;  // If it is a number.
    std::string text;             // That number, or an expression such as "past + seq".
  };

  int32_t element_type = 0;               // ONNX's code, or 0 if it is not known.
  std::optional<std::vector<Dim>> shape;  // If the rank is known.
  std::string text;                       // "float[batch,3]"
};

// A simplified model that is not yet written anywhere. Its weights still lie in the input.
class ONNXFOLD_API Simplified {
 public:
  static Result<Simplified> FromFile(const std::filesystem::path& input, const Options& options = {});
  // `model` is a serialised ModelProto that outlives the result. External data needs `data_folder`.
  static Result<Simplified> FromBytes(std::string_view model, const Options& options = {},
                                      const std::filesystem::path& data_folder = {});

  Simplified(Simplified&& other) noexcept;
  Simplified& operator=(Simplified&& other) noexcept;
  // Discards what is staged.
  ~Simplified();

  Report& report();
  const Report& report() const;
  // Of a value of the result, or of one that the run removed.
  Result<InferredType> TypeOf(std::string_view value) const;

  // A serialised ModelProto with every weight inside it.
  Result<std::string> ToBytes();
  // Stage and then Commit.
  Status Save(const std::filesystem::path& output);

  // Writes the model beside `output`, and replaces nothing.
  Status Stage(const std::filesystem::path& output);
  // A file that other programs can load the staged model from, until Commit or Discard.
  Result<std::filesystem::path> Preview();
  // Puts the staged model in the output's place, at once or not at all.
  Status Commit();
  // Leaves the output's folder as it was before Stage.
  void Discard();

  // For a process that is about to end: discards what is staged, and spends no time on freeing memory.
  void Leak() &&;

 private:
  class ONNXFOLD_HIDDEN State;
  explicit Simplified(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// On an error, `input` and an existing `output` stay as they were. The two may be one file.
ONNXFOLD_API Result<Report> SimplifyFile(const std::filesystem::path& input,
                                         const std::filesystem::path& output, const Options& options = {});
// From a serialised ModelProto to another. On an error, `output` stays as it was. The two may be one string.
ONNXFOLD_API Result<Report> SimplifyBytes(std::string_view input, std::string& output,
                                          const Options& options = {});

// Describes a model as it is, in Report::inspected. Options::inspect does the same for any run.
ONNXFOLD_API Result<Report> InspectFile(const std::filesystem::path& input, Options options = {});

// A name for Options::skip and Options::passes.
struct StepInfo {
  enum class Kind { kPass, kRule, kPlugin };

  Kind kind = Kind::kPass;
  std::string name;
  std::string summary;
  bool required = false;  // It cannot be skipped.
  bool rounds = false;    // It may change a float's last bits, so Options::exact leaves it out.
};

// The passes in their order, then the rules, then the plugins, with those that `options` adds.
ONNXFOLD_API Result<std::vector<StepInfo>> ListSteps(const Options& options = {});

// What testing one form of a rule has found.
struct RuleVerdict {
  enum class Outcome { kHolds, kRefuted, kNotChecked };

  std::string rule;    // Its name, and then its overload if it has one: "fuse-gelu:tanh".
  std::string source;  // Its file.
  Outcome outcome = Outcome::kHolds;
  int64_t instances = 0;  // On which its two sides were compared.
  std::string detail;     // The smallest counter-example, in lines, or why it could not be checked.
};

// Looks for a counter-example to each of the rules in `options`, whose plugins may define ops for them.
ONNXFOLD_API Result<std::vector<RuleVerdict>> CheckRules(const Options& options);

// A tensor's bytes on a device: rounded up to `align`, plus `padding`. `element_type` is ONNX's code.
ONNXFOLD_API Result<int64_t> AlignedSize(int32_t element_type, const std::vector<int64_t>& shape,
                                         int64_t align = 1, int64_t padding = 0);

// As in "0.1.0".
ONNXFOLD_API std::string_view Version();

}  // namespace api
}  // namespace onnxfold
