// A header-only C++20 wrapper of the plugin interface, whose comments in plugin.h hold here too.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxfold/plugin.h"

namespace onnxfold::plugin {

using Outcome = OnnxfoldOutcome;
using Value = OnnxfoldValue;
using Node = OnnxfoldNode;

// An integer in the model's dims. Either operand of an operation may be a plain number.
class Expr {
 public:
  Expr(int64_t number) : raw_{number, nullptr} {}  // NOLINT(google-explicit-constructor)
  Expr(const OnnxfoldHost* host, OnnxfoldExpr raw) : host_(host), raw_(raw) {}

  std::optional<int64_t> number() const {
    return raw_.symbolic == nullptr ? std::optional(raw_.number) : std::nullopt;
  }
  OnnxfoldExpr raw() const { return raw_; }

  friend Expr operator+(Expr a, Expr b) { return Compute(ONNXFOLD_ADD, a, b); }
  friend Expr operator-(Expr a, Expr b) { return Compute(ONNXFOLD_SUB, a, b); }
  friend Expr operator*(Expr a, Expr b) { return Compute(ONNXFOLD_MUL, a, b); }
  friend Expr FloorDiv(Expr a, Expr b) { return Compute(ONNXFOLD_FLOOR_DIV, a, b); }
  friend Expr FloorMod(Expr a, Expr b) { return Compute(ONNXFOLD_FLOOR_MOD, a, b); }
  friend Expr Min(Expr a, Expr b) { return Compute(ONNXFOLD_MIN, a, b); }
  friend Expr Max(Expr a, Expr b) { return Compute(ONNXFOLD_MAX, a, b); }
  friend Expr Broadcast(Expr a, Expr b) { return Compute(ONNXFOLD_BROADCAST, a, b); }
  friend Expr Eq(Expr a, Expr b) { return Compute(ONNXFOLD_EQUAL, a, b); }
  friend Expr Le(Expr a, Expr b) { return Compute(ONNXFOLD_LESS_EQUAL, a, b); }
  friend Expr Lt(Expr a, Expr b) { return 1 - Le(b, a); }
  friend Expr Select(Expr condition, Expr if_true, Expr if_false) {
    if (condition.number()) return condition.raw_.number != 0 ? if_true : if_false;
    return {condition.host_, condition.host_->select(condition.raw_, if_true.raw_, if_false.raw_)};
  }
  friend bool Proven(Expr condition) { return condition.Prove() == ONNXFOLD_PROVEN; }
  friend bool Disproven(Expr condition) { return condition.Prove() == ONNXFOLD_DISPROVEN; }

 private:
  static Expr Compute(int32_t operation, Expr a, Expr b) {
    const OnnxfoldHost* host = a.host_ != nullptr ? a.host_ : b.host_;
    if (host == nullptr) throw std::logic_error("one operand must come from the call, as by Call::Number");
    return {host, host->compute(operation, a.raw_, b.raw_)};
  }
  int32_t Prove() const {
    if (number()) return raw_.number != 0 ? ONNXFOLD_PROVEN : ONNXFOLD_DISPROVEN;
    return host_->prove(raw_);
  }

  const OnnxfoldHost* host_ = nullptr;
  OnnxfoldExpr raw_;
};

// The element type that a C++ type holds.
template <typename T>
inline constexpr int32_t kTypeOf = 0;
template <>
inline constexpr int32_t kTypeOf<float> = ONNXFOLD_FLOAT;
template <>
inline constexpr int32_t kTypeOf<double> = ONNXFOLD_DOUBLE;
template <>
inline constexpr int32_t kTypeOf<uint8_t> = ONNXFOLD_UINT8;
template <>
inline constexpr int32_t kTypeOf<int32_t> = ONNXFOLD_INT32;
template <>
inline constexpr int32_t kTypeOf<int64_t> = ONNXFOLD_INT64;

// Null if it is omitted.
inline const Value* Input(const Node& node, size_t i) {
  return i < node.input_count ? node.inputs[i] : nullptr;
}
inline bool Is(const Node* node, std::string_view op, std::string_view domain = {}) {
  return node != nullptr && node->op == op && node->domain == domain;
}

// These point to their arguments.
inline OnnxfoldAttribute IntAttribute(const char* name, const int64_t& value) {
  return {name, ONNXFOLD_ATTRIBUTE_INT, 1, &value};
}
inline OnnxfoldAttribute FloatAttribute(const char* name, const float& value) {
  return {name, ONNXFOLD_ATTRIBUTE_FLOAT, 1, &value};
}
inline OnnxfoldAttribute StringAttribute(const char* name, std::string_view value) {
  return {name, ONNXFOLD_ATTRIBUTE_STRING, value.size(), value.data()};
}
inline OnnxfoldAttribute IntsAttribute(const char* name, std::span<const int64_t> values) {
  return {name, ONNXFOLD_ATTRIBUTE_INTS, values.size(), values.data()};
}

// What every callback may do.
class Call {
 public:
  Call(const OnnxfoldHost* host, OnnxfoldCall* call) : host_(host), call_(call) {}

  Outcome Fail(const std::string& message) const { return host_->fail(call_, message.c_str()); }

  Expr Number(int64_t number) const { return {host_, {number, nullptr}}; }
  Expr Unknown() const { return {host_, host_->unknown}; }
  std::string Text(Expr expr) const { return host_->to_text(call_, expr.raw()); }
  // Empty if the rank is not known.
  std::vector<Expr> Dims(const Value& value) const { return Wrap(value.dims, value.rank); }
  std::optional<std::vector<Expr>> Elements(const Value& value) const {
    if (value.elements == nullptr) return std::nullopt;
    return Wrap(value.elements, value.count);
  }
  // Empty on failure.
  template <typename T>
  std::span<const T> Read(const Value& value) const {
    const auto* elements = static_cast<const T*>(host_->acquire(call_, &value, kTypeOf<T>));
    return {elements, elements == nullptr ? 0 : static_cast<size_t>(value.count)};
  }
  void Release(const void* elements) const { host_->release(call_, elements); }

  int64_t Opset(const Node& node, const char* domain = "") const {
    return host_->opset(call_, &node, domain);
  }
  int64_t Int(const Node& node, const char* name, int64_t otherwise) const {
    const auto found = Find<int64_t>(node, name, ONNXFOLD_ATTRIBUTE_INT);
    return found ? found->front() : otherwise;
  }
  float Float(const Node& node, const char* name, float otherwise) const {
    const auto found = Find<float>(node, name, ONNXFOLD_ATTRIBUTE_FLOAT);
    return found ? found->front() : otherwise;
  }
  std::string_view String(const Node& node, const char* name, std::string_view otherwise = {}) const {
    const auto found = Find<char>(node, name, ONNXFOLD_ATTRIBUTE_STRING);
    return found ? std::string_view(found->data(), found->size()) : otherwise;
  }
  std::optional<std::span<const int64_t>> Ints(const Node& node, const char* name) const {
    return Find<int64_t>(node, name, ONNXFOLD_ATTRIBUTE_INTS);
  }
  std::optional<std::span<const float>> Floats(const Node& node, const char* name) const {
    return Find<float>(node, name, ONNXFOLD_ATTRIBUTE_FLOATS);
  }

 protected:
  const OnnxfoldHost& host() const { return *host_; }
  OnnxfoldCall* call() const { return call_; }

 private:
  template <typename T>
  std::optional<std::span<const T>> Find(const Node& node, const char* name, int32_t type) const {
    const OnnxfoldAttribute* found = host_->attribute(call_, &node, name, type);
    if (found == nullptr) return std::nullopt;
    return std::span(static_cast<const T*>(found->data), found->count);
  }
  std::vector<Expr> Wrap(const OnnxfoldExpr* list, int64_t count) const {
    std::vector<Expr> exprs;
    for (int64_t i = 0; i < count; ++i) exprs.emplace_back(host_, list[i]);
    return exprs;
  }

  const OnnxfoldHost* host_;
  OnnxfoldCall* call_;
};

// For an op's definition.
class OpCall : public Call {
 public:
  using Call::Call;
  using Fields = std::vector<std::pair<std::string, std::string>>;

  Outcome Decline(const char* reason) const { return host().decline(call(), reason); }
  Outcome Invalid(const std::string& rule, const char* check = "", const Fields& fields = {}) const {
    std::vector<OnnxfoldField> raw;
    for (const auto& [label, text] : fields) raw.push_back({label.c_str(), text.c_str()});
    return host().invalid(call(), rule.c_str(), check, raw.data(), raw.size());
  }
  Outcome Require(Expr condition, const std::string& rule) const {
    return host().require(call(), condition.raw(), rule.c_str());
  }
  Outcome SetType(size_t output, int32_t type) const {
    return host().set_shape(call(), output, type, nullptr, -1);
  }
  Outcome SetShape(size_t output, int32_t type, const std::vector<Expr>& dims) const {
    return host().set_shape(call(), output, type, Unwrap(dims).data(), static_cast<int32_t>(dims.size()));
  }
  Outcome SetElements(size_t output, const std::vector<Expr>& elements) const {
    return host().set_elements(call(), output, Unwrap(elements).data(), elements.size());
  }
  Outcome SetView(size_t output, const Value& input) const { return host().set_view(call(), output, &input); }
  // Each array has an entry for each of the input's axes.
  Outcome SetSlice(size_t output, const Value& input, const int64_t* starts, const int64_t* steps,
                   const int64_t* counts) const {
    return host().set_slice(call(), output, &input, starts, steps, counts);
  }
  bool Evaluate(int64_t work) const { return host().evaluate(call(), work) != 0; }
  template <typename T>
  T* Write(size_t output) const {
    return static_cast<T*>(host().write(call(), output, kTypeOf<T>));
  }

 private:
  static std::vector<OnnxfoldExpr> Unwrap(const std::vector<Expr>& exprs) {
    std::vector<OnnxfoldExpr> raw;
    raw.reserve(exprs.size());
    for (const Expr expr : exprs) raw.push_back(expr.raw());
    return raw;
  }
};

// For a rule or a pass. The null that a failed edit gives may be passed on.
class Editor : public Call {
 public:
  using Call::Call;
  using Values = std::vector<const Value*>;
  using Attributes = std::vector<OnnxfoldAttribute>;

  void Warn(const std::string& message) const { host().warn(call(), message.c_str()); }
  template <typename Visit>
  void ForEachNode(Visit visit) const {
    for (size_t i = 0; const Node* node = host().node_at(call(), i); ++i) visit(*node);
  }
  const Node* Producer(const Value* value) const { return host().producer(call(), value); }
  size_t UseCount(const Value* value) const { return host().use_count(call(), value); }
  const Node* User(const Value* value, size_t i) const { return host().user(call(), value, i); }

  const Node* EmitNode(const Node& before, const char* domain, const char* op, const Values& inputs,
                       const Attributes& attributes, size_t output_count) const {
    return host().emit(call(), &before, domain, op, inputs.data(), inputs.size(), attributes.data(),
                       attributes.size(), output_count);
  }
  // The one output of an op of ONNX's own domain.
  const Value* Emit(const Node& before, const char* op, const Values& inputs,
                    const Attributes& attributes = {}) const {
    const Node* node = EmitNode(before, "", op, inputs, attributes, 1);
    return node == nullptr ? nullptr : node->outputs[0];
  }
  const Value* Constant(const Node& before, int32_t type, const std::vector<int64_t>& dims,
                        const void* elements) const {
    return host().constant(call(), &before, type, dims.data(), static_cast<int32_t>(dims.size()), elements);
  }
  Outcome Replace(const Value* old_value, const Value* new_value) const {
    return host().replace(call(), old_value, new_value);
  }
};

// Collects definitions, and makes the descriptor that the host takes. An exception in a callback ends
// the run with its message. Runs on several threads may share one plugin once it is complete.
class Plugin {
 public:
  struct OpSpec {
    int32_t required_inputs = 1;
    uint32_t flags = 0;
    int64_t since = 0;
    int64_t until = 0;
  };
  struct StepSpec {
    std::string summary = {};
    uint32_t flags = 0;          // Of a rule.
    std::string only_with = {};  // A flag of the run, without which it is left out.
  };

  explicit Plugin(std::string name, const std::function<void(Plugin&)>& fill = {}) : name_(std::move(name)) {
    if (fill) fill(*this);
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  void AddOp(const std::string& domain, const std::string& name, const OpSpec& spec,
             const std::function<Outcome(const OpCall&, const Node&)>& define) {
    Add(
        [=](auto* host, auto* call, const Node* node) {
          return define({host, call}, *node);
        },
        {},
        [=](auto* host, auto* call, void* data) {
          const OnnxfoldOp op = {sizeof op,  domain.c_str(),       name.c_str(), Run,       data,
                                 spec.flags, spec.required_inputs, spec.since,   spec.until};
          return host->add_op(call, &op);
        });
  }
  void AddRule(const std::string& name, const std::string& root_domain, const std::string& root_op,
               const StepSpec& spec, const std::function<void(const Editor&, const Node&)>& apply) {
    Add(
        [=](auto* host, auto* call, const Node* node) {
          return apply({host, call}, *node), ONNXFOLD_DONE;
        },
        spec.only_with,
        [=](auto* host, auto* call, void* data) {
          const OnnxfoldRule rule = {
              sizeof rule, name.c_str(), spec.summary.c_str(), root_domain.c_str(), root_op.c_str(), Run,
              data,        spec.flags};
          return host->add_rule(call, &rule);
        });
  }
  void AddPass(const std::string& name, int32_t stage, const StepSpec& spec,
               const std::function<void(const Editor&)>& run) {
    Add(
        [=](auto* host, auto* call, const Node*) {
          return run({host, call}), ONNXFOLD_DONE;
        },
        spec.only_with,
        [=](auto* host, auto* call, void* data) {
          const OnnxfoldPass pass = {sizeof pass, name.c_str(), spec.summary.c_str(), stage, Run, data};
          return host->add_pass(call, &pass);
        });
  }

  // For onnxfold_plugin to return, or for Options::linked_plugins.
  const OnnxfoldPlugin* descriptor() const { return &descriptor_; }

 private:
  using Callback = std::function<Outcome(const OnnxfoldHost*, OnnxfoldCall*, const Node*)>;
  using Registration = std::function<Outcome(const OnnxfoldHost*, OnnxfoldCall*, void*)>;
  struct Entry {
    Callback callback;
    std::string only_with;
    Registration add;
  };

  void Add(Callback callback, std::string only_with, Registration add) {
    entries_.push_back({std::move(callback), std::move(only_with), std::move(add)});
  }
  static Outcome Run(const OnnxfoldHost* host, OnnxfoldCall* call, const Node* node, void* entry) noexcept {
    try {
      return static_cast<Entry*>(entry)->callback(host, call, node);
    } catch (const std::exception& exception) {
      return host->fail(call, exception.what());
    } catch (...) {
      return host->fail(call, "unknown exception");
    }
  }
  static Outcome Setup(const OnnxfoldHost* host, OnnxfoldCall* call, const Node* /*node*/,
                       void* self) noexcept {
    for (Entry& entry : static_cast<Plugin*>(self)->entries_) {
      if (entry.only_with.empty() || host->has_flag(call, entry.only_with.c_str()) != 0) {
        entry.add(host, call, &entry);
      }
    }
    return ONNXFOLD_DONE;
  }

  std::string name_;
  std::list<Entry> entries_;
  OnnxfoldPlugin descriptor_ = {ONNXFOLD_ABI_VERSION, sizeof(OnnxfoldPlugin), name_.c_str(), Setup, this};
};

}  // namespace onnxfold::plugin
