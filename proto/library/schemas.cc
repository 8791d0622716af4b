#include <algorithm>
#include <exception>
#include <memory>
#include <string>

#include "onnx/defs/schema.h"
#include "proto/library/call_context.h"
#include "proto/model_io.h"
#include "proto/read/source.h"

namespace onnxfold {
namespace {

using ONNX_NAMESPACE::OpSchema;

// The newest that is not past `wanted`, or else the oldest: a body has opset imports of its own.
int BodyVersion(const std::vector<int>& versions, int64_t wanted) {
  const auto later = std::ranges::upper_bound(versions, wanted);
  return later == versions.begin() ? *later : *(later - 1);
}

bool BuildBody(const OpSchema& schema, const CallContext& context, int64_t version,
               ONNX_NAMESPACE::FunctionProto& body) {
  if (schema.HasContextDependentFunction()) {
    const int chosen = BodyVersion(schema.context_dependent_function_opset_versions(), version);
    if (!schema.BuildContextDependentFunction(context, body, chosen)) return false;
  } else {
    body = *schema.GetFunction(BodyVersion(schema.function_opset_versions(), version));
  }
  body.clear_attribute();
  for (const auto& [name, attribute] : schema.attributes()) {
    if (attribute.default_value.has_type()) {
      *body.add_attribute_proto() = attribute.default_value;
    } else {
      body.add_attribute(name);
    }
  }
  return true;
}

class OnnxSchemas final : public Schemas {
 public:
  explicit OnnxSchemas(Model& model) : model_(model) {}

  std::optional<std::vector<Fact>> Infer(const Call& call) override try {
    const OpSchema* schema = FindSchema(*call.node.op);
    if (schema == nullptr || !schema->has_type_and_shape_inference_function()) return std::nullopt;
    CallContext context;
    if (!context.Describe(call, *schema)) return std::nullopt;
    schema->GetTypeAndShapeInferenceFunction()(context);
    schema->CheckInputOutputType(context);
    return context.OutputFacts();
  } catch (const std::exception&) {
    return std::nullopt;
  }

  const Function* Body(const Call& call) override try {
    const OpSchema* schema = FindSchema(*call.node.op);
    if (schema == nullptr || !(schema->HasFunction() || schema->HasContextDependentFunction()))
      return nullptr;
    CallContext context;
    ONNX_NAMESPACE::FunctionProto body;
    if (!context.Describe(call, *schema) || !BuildBody(*schema, context, call.node.op->version, body)) {
      return nullptr;
    }
    // A body lists every output of the op, but need not compute those that the node omits.
    for (int i = 1; i < body.output_size(); ++i) {
      if (call.node.output(i) == nullptr) body.set_output(i, body.output(0));
    }
    return Load(body.SerializeAsString());
  } catch (const std::exception&) {
    return nullptr;
  }

 private:
  const Function* Load(const std::string& encoded) {
    if (const auto known = bodies_.find(encoded); known != bodies_.end()) return known->second;
    const std::string_view saved = model_.arena.Save(encoded);
    // The body is not part of the model, so its Constant nodes do not count.
    const int64_t constant_nodes = model_.constant_nodes;
    Source source = {model_, MappedFile::Borrow(saved),
                     [](auto&&...) { return absl::InvalidArgumentError("a schema has no external data"); }};
    const Function* function = ReadFunction(source, saved).value_or(nullptr);
    model_.constant_nodes = constant_nodes;
    return bodies_[saved] = function;
  }

  Model& model_;
  absl::flat_hash_map<std::string_view, const Function*> bodies_;
};

}  // namespace

std::unique_ptr<Schemas> MakeSchemas(Model& model) { return std::make_unique<OnnxSchemas>(model); }

}  // namespace onnxfold
