// Both sides of a form, computed by the kernels on one instance.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "passes/patterns/check/sampler.h"
#include "passes/patterns/valuation.h"

namespace onnxfold::patterns {

// A node for each op of a form, which is what ONNX's function bodies are found by.
class FormNodes {
 public:
  FormNodes(Model& model, const Form& form);

  const Node& operator[](int term) const { return *nodes_[term]; }

 private:
  std::vector<const Node*> nodes_;
};

class Run final : public Valuation {
 public:
  enum class Halt : uint8_t {
    kNone,
    kIllTyped,  // No model has such a node, and no edit adds one.
    kInvalid,
    kUnknown,  // The kernels do not compute it.
  };

  // Given `narrow`, a finished run of the same instance, every float is computed as a double. A Cast still
  // rounds.
  Run(Evaluator& evaluator, const Form& form, const FormNodes& nodes, const Instance& instance,
      Run* narrow = nullptr);

  // Whether each has a value. If not, `halt` says why.
  bool ComputeAll(std::span<const int> terms);
  const Tensor& ValueOf(int term) { return FactOf(term)->constant; }
  // Null if it has not been needed.
  const Fact* Known(int term) const { return Bound(term); }

  Halt halt() const { return halt_; }
  const std::string& reason() const { return reason_; }
  int64_t elements() const { return elements_; }

 private:
  Inference Apply(int term, std::span<const Attribute> attributes,
                  std::span<const Fact* const> inputs) override;
  Tensor Cast(const Tensor& tensor, int like) override;
  int ChoiceOf(int either) const override { return instance_.variant->choices[either]; }
  Tensor Literal(const Attribute& attribute) const override;

  Tensor Widened(const Tensor& tensor) const;
  Inference Stop(Halt halt, std::string reason);

  const FormNodes& nodes_;
  const Instance& instance_;
  Run* narrow_;
  Halt halt_ = Halt::kNone;
  std::string reason_;
  int64_t elements_ = 0;
};

}  // namespace onnxfold::patterns
