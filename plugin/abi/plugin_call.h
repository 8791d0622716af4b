// The host's side of one callback: the handles that it gave out, and the first thing that went wrong.
#pragma once

#include <deque>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/text.h"
#include "kernels/op/op_context.h"
#include "onnxfold/plugin.h"
#include "passes/edit/rewriter.h"

struct OnnxfoldCall {};

namespace onnxfold {

class PluginSet;

Expr FromAbi(OnnxfoldExpr expr);
OnnxfoldExpr ToAbi(Expr expr);
inline std::string_view FromAbi(const char* text) { return text == nullptr ? "" : text; }

bool IsOpenToPlugins(const Node& node);

// Every error of a plugin has this code.
template <typename... Pieces>
absl::Status PluginError(const Pieces&... pieces) {
  return absl::AbortedError(Cat(pieces...));
}

struct ValueHandle {
  OnnxfoldValue view{};
  const Fact* fact = nullptr;
  Value* value = nullptr;  // Null in an op's definition.
  std::vector<OnnxfoldExpr> dims;
  std::vector<OnnxfoldExpr> elements;
};

struct NodeHandle {
  OnnxfoldNode view{};
  Node* node = nullptr;  // Null in an op's definition.
  std::span<const Attribute> source_attributes;
  std::vector<const OnnxfoldValue*> inputs;
  std::vector<const OnnxfoldValue*> outputs;
  std::vector<OnnxfoldAttribute> attributes;
};

class PluginCall : public OnnxfoldCall {
 public:
  enum class Role : uint8_t { kAny, kSetup, kOp, kEdit };

  PluginCall(PluginSet& owner, Role role) : plugins(owner), role_(role) {}

  // Errors of the plugin get `who` in front. An exception inside the host goes on from here.
  Outcome Invoke(OnnxfoldCallback callback, const OnnxfoldNode* node, void* data, std::string_view who);
  // Runs the body of a host function, unless something has failed, and keeps its error.
  OnnxfoldOutcome Serve(Role role, absl::FunctionRef<Outcome()> body) noexcept;

  const OnnxfoldNode* ExposeOp();
  // Null for a node that plugins must leave alone.
  const OnnxfoldNode* Expose(Node* node);
  const OnnxfoldValue* Expose(Value* value);
  absl::StatusOr<const ValueHandle*> Find(const OnnxfoldValue* value) const;
  absl::StatusOr<const NodeHandle*> Find(const OnnxfoldNode* node) const;
  const char* Keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

  PluginSet& plugins;
  absl::flat_hash_map<const void*, std::vector<Bytes>> acquired;

  OpContext* op = nullptr;
  bool evaluating = false;
  std::vector<size_t> filled_outputs;

  Rewriter* rewriter = nullptr;
  std::optional<std::vector<Node*>> all_nodes;
  Numerics numerics = Numerics::kExact;

 private:
  const OnnxfoldValue* NewValueHandle(const Fact& fact, Value* value);
  const OnnxfoldNode* Publish(NodeHandle& handle, const OpType& type, std::string_view name);

  Role role_;
  Outcome outcome_;
  std::exception_ptr exception_;
  std::deque<std::string> texts_;
  std::deque<ValueHandle> values_;
  std::deque<NodeHandle> nodes_;
  absl::flat_hash_map<const OnnxfoldValue*, const ValueHandle*> values_by_view_;
  absl::flat_hash_map<const OnnxfoldNode*, const NodeHandle*> nodes_by_view_;
  absl::flat_hash_map<const Value*, const OnnxfoldValue*> views_by_value_;
};

// Makes a host function of `Outcome Body(PluginCall&, ...)`, or of one that returns StatusOr<T> and then
// gives the plugin a zero on failure.
template <auto kBody, PluginCall::Role kRole>
struct HostFunction;

template <typename... Args, Outcome (*kBody)(PluginCall&, Args...), PluginCall::Role kRole>
struct HostFunction<kBody, kRole> {
  static OnnxfoldOutcome Run(OnnxfoldCall* handle, Args... args) {
    auto& call = static_cast<PluginCall&>(*handle);
    return call.Serve(kRole, [&] { return kBody(call, args...); });
  }
  static void RunQuietly(OnnxfoldCall* handle, Args... args) { Run(handle, args...); }
};

template <typename T, typename... Args, absl::StatusOr<T> (*kBody)(PluginCall&, Args...),
          PluginCall::Role kRole>
struct HostFunction<kBody, kRole> {
  static T Run(OnnxfoldCall* handle, Args... args) {
    auto& call = static_cast<PluginCall&>(*handle);
    T result{};
    call.Serve(kRole, [&]() -> Outcome {
      ASSIGN_OR_RETURN(result, kBody(call, args...));
      return Done();
    });
    return result;
  }
};

// Each fills its part of the host's table.
void FillCommonFunctions(OnnxfoldHost& host);
void FillSetupFunctions(OnnxfoldHost& host);
void FillOpFunctions(OnnxfoldHost& host);
void FillEditFunctions(OnnxfoldHost& host);
const OnnxfoldHost& HostTable();

inline bool IsAbiNumber(DType type) { return IsFloat(type) || IsIntegerOrBool(type); }

}  // namespace onnxfold
