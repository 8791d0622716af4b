#include "tests/fuzz/graph_mutator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "ir/model.h"
#include "ir/text.h"
#include "onnx/defs/schema.h"

namespace onnxfold {
namespace {

using ONNX_NAMESPACE::AttributeProto;
using ONNX_NAMESPACE::GraphProto;
using ONNX_NAMESPACE::ModelProto;
using ONNX_NAMESPACE::NodeProto;
using ONNX_NAMESPACE::OpSchema;
using ONNX_NAMESPACE::OpSchemaRegistry;
using ONNX_NAMESPACE::TensorProto;
using ONNX_NAMESPACE::ValueInfoProto;

constexpr auto kEdgeInts = std::to_array<int64_t>({kInt64Min, kInt64Min + 1, INT32_MIN, 64, 255, 257, 65536,
                                                   INT32_MAX, int64_t{1} << 32, int64_t{1} << 62, kInt64Max});
constexpr auto kEdgeFloats =
    std::to_array<float>({0, -0.0F, 0.5F, 1.5F, 1e-30F, 1e10F, -3e38F, INFINITY, NAN});
constexpr auto kWords = std::to_array<const char*>({"",
                                                    "SAME_UPPER",
                                                    "SAME_LOWER",
                                                    "VALID",
                                                    "NOTSET",
                                                    "constant",
                                                    "reflect",
                                                    "edge",
                                                    "wrap",
                                                    "nearest",
                                                    "linear",
                                                    "cubic",
                                                    "align_corners",
                                                    "asymmetric",
                                                    "tf_crop_and_resize",
                                                    "not_larger",
                                                    "add",
                                                    "mul",
                                                    "max",
                                                    "none",
                                                    "tanh",
                                                    "CRD",
                                                    "LEFT",
                                                    "RIGHT",
                                                    "reverse",
                                                    "bidirectional",
                                                    "TF",
                                                    "ij,jk->ik",
                                                    "...i,...i",
                                                    "ii->i"});

class Mutator {
 public:
  Mutator(ModelProto& model, unsigned seed) : model_(model), random_(seed) {}

  void Mutate() {
    if (model_.graph().node().empty() || OneIn(6)) {
      StartAnew();
      return;
    }
    do {
      Edit(*model_.mutable_graph());
    } while (OneIn(2));
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int count) { return Below(count) == 0; }
  template <typename List>
  auto& AnyOf(List& list) {
    return list[Below(list.size())];
  }
  int64_t AnyInt() { return OneIn(8) ? AnyOf(kEdgeInts) : OneIn(4) ? -1 - Below(4) : Below(5); }
  float AnyFloat() { return OneIn(3) ? AnyOf(kEdgeFloats) : static_cast<float>(Below(7) - 2); }
  std::string NewName() { return Cat("n", Below(1 << 20)); }

  // Dims that are alike make it likely that operands fit.
  Ints AnyShape() {
    Ints dims(OneIn(2) ? usual_rank_ : OneIn(2) ? Below(2) : Below(6));
    for (int64_t& dim : dims) dim = OneIn(4) ? Below(5) : usual_dim_;
    if (dims.size() == 1 && OneIn(2)) dims[0] = int64_t{usual_rank_} * (1 + Below(2));
    return dims;
  }

  void Fill(TensorProto& tensor, int32_t code, const Ints& dims) {
    const DType type = DTypeFromCode(code);
    const int64_t count = ElementCount(dims).value_or(-1);
    if (type == DType::kUndefined || count < 0 || count > 1024) return;
    const std::string name = tensor.name();
    tensor.Clear();
    tensor.set_name(name);
    tensor.set_data_type(code);
    tensor.mutable_dims()->Add(dims.begin(), dims.end());
    if (type == DType::kString) {
      for (int64_t i = 0; i < count; ++i) tensor.add_string_data(OneIn(2) ? AnyOf(kWords) : Cat(AnyFloat()));
      return;
    }
    std::string& raw = *tensor.mutable_raw_data();
    const auto append = [&](auto value) {
      raw.append(reinterpret_cast<const char*>(&value), std::min<size_t>(sizeof value, ElementWidth(type)));
    };
    const bool tame = OneIn(2);
    for (int64_t i = 0; i < count; ++i) {
      if (type == DType::kFloat) {
        append(AnyFloat());
      } else if (type == DType::kDouble) {
        append(static_cast<double>(AnyFloat()));
      } else {
        append(IsFloat(type) ? int64_t{Below(65536)} : tame ? int64_t{Below(3)} : AnyInt());
      }
    }
    raw.resize(*TensorBytes(type, dims));
  }

  void Reshape(ValueInfoProto& input, const Ints& dims) {
    auto& shape = *input.mutable_type()->mutable_tensor_type()->mutable_shape();
    shape.clear_dim();
    for (const int64_t size : dims) {
      auto& dim = *shape.add_dim();
      if (OneIn(3)) {
        dim.set_dim_param(Cat("d", Below(3)));
      } else if (!OneIn(10)) {
        dim.set_dim_value(OneIn(10) ? AnyInt() : size);
      }
    }
  }

  void Change(AttributeProto& attribute) {
    const int length = OneIn(2) ? std::max(usual_rank_ - 2, 1) * (1 + Below(2)) : Below(6);
    switch (attribute.type()) {
      case AttributeProto::INT:
        attribute.set_i(attribute.name() == "to" ? Below(30) : AnyInt());
        break;
      case AttributeProto::FLOAT:
        attribute.set_f(AnyFloat());
        break;
      case AttributeProto::STRING:
        attribute.set_s(AnyOf(kWords));
        break;
      case AttributeProto::INTS:
        if (attribute.ints().empty() || OneIn(3)) attribute.mutable_ints()->Resize(length, 1);
        if (!attribute.ints().empty()) AnyOf(*attribute.mutable_ints()) = AnyInt();
        break;
      case AttributeProto::FLOATS:
        attribute.mutable_floats()->Resize(length, AnyFloat());
        break;
      case AttributeProto::STRINGS:
        attribute.add_strings(AnyOf(kWords));
        break;
      case AttributeProto::TENSOR:
        Fill(*attribute.mutable_t(), 1 + Below(12), OneIn(2) ? Ints{1} : AnyShape());
        break;
      case AttributeProto::GRAPH:
        if (!attribute.g().node().empty()) Edit(*attribute.mutable_g());
        break;
      default:
        break;
    }
  }

  // A value that the first `node_count` nodes, the inputs or the initializers define.
  std::string AnyValue(const GraphProto& graph, int node_count) {
    if (node_count > 0 && !OneIn(3)) {
      const NodeProto& node = graph.node(Below(node_count));
      if (!node.output().empty()) return AnyOf(node.output());
    }
    if (!graph.input().empty() && OneIn(2)) return AnyOf(graph.input()).name();
    return graph.initializer().empty() ? "" : AnyOf(graph.initializer()).name();
  }

  std::string NewOperand(GraphProto& graph, int32_t type) {
    std::string name = NewName();
    if (&graph == &model_.graph() && OneIn(5)) {
      ValueInfoProto& input = *graph.add_input();
      input.set_name(name);
      input.mutable_type()->mutable_tensor_type()->set_elem_type(type);
      Reshape(input, AnyShape());
    } else {
      graph.add_initializer()->set_name(name);
      Fill(*graph.mutable_initializer()->rbegin(), type, AnyShape());
    }
    return name;
  }

  int32_t TypeFor(const OpSchema::FormalParameter& parameter) {
    std::vector<int32_t> allowed;
    for (const auto* type : parameter.GetTypes()) {
      allowed.push_back(ONNX_NAMESPACE::Utils::DataTypeUtils::ToTypeProto(type).tensor_type().elem_type());
    }
    std::erase(allowed, 0);
    std::ranges::sort(allowed);
    if (allowed.empty() || std::ranges::binary_search(allowed, usual_type_)) return usual_type_;
    return std::ranges::binary_search(allowed, int32_t{TensorProto::INT64}) ? TensorProto::INT64
                                                                            : AnyOf(allowed);
  }

  void AddAttributes(NodeProto& node, const OpSchema& schema) {
    for (const auto& [name, formal] : schema.attributes()) {
      const bool has_it = std::ranges::count(node.attribute(), name, &AttributeProto::name) > 0;
      if (has_it || formal.type == AttributeProto::SPARSE_TENSOR || (!formal.required && !OneIn(3))) continue;
      AttributeProto& attribute = *node.add_attribute();
      attribute.set_name(name);
      attribute.set_type(formal.type);
      Change(attribute);
    }
  }

  const OpSchema* SchemaOf(const std::string& op, const std::string& domain) const {
    for (const auto& opset : model_.opset_import()) {
      if (opset.domain() == domain)
        return OpSchemaRegistry::Schema(op, static_cast<int>(opset.version()), domain);
    }
    return nullptr;
  }

  void AddNode(GraphProto& graph) {
    static const std::vector<OpSchema> all = OpSchemaRegistry::get_all_schemas();
    const OpSchema& newest = AnyOf(all);
    const OpSchema* schema = SchemaOf(newest.Name(), newest.domain());
    if (schema == nullptr) return;
    const int earlier = graph.node_size();
    NodeProto& node = *graph.add_node();
    node.set_op_type(schema->Name());
    node.set_domain(schema->domain());
    for (const auto& formal : schema->inputs()) {
      for (int left = formal.GetOption() == OpSchema::Variadic ? 1 + Below(3) : 1; left > 0; --left) {
        if (formal.GetOption() == OpSchema::Optional && OneIn(2)) {
          node.add_input("");
        } else {
          node.add_input(earlier > 0 && OneIn(2) ? AnyValue(graph, earlier)
                                                 : NewOperand(graph, TypeFor(formal)));
        }
      }
    }
    for (const auto& formal : schema->outputs()) {
      if (formal.GetOption() == OpSchema::Optional && OneIn(2)) break;
      node.add_output(NewName());
      if (&graph == &model_.graph()) graph.add_output()->set_name(*node.output().rbegin());
    }
    AddAttributes(node, *schema);
  }

  void EditNode(GraphProto& graph, int index) {
    NodeProto& node = *graph.mutable_node(index);
    const int choice = Below(12);
    if (choice < 5 && !node.attribute().empty()) {
      Change(AnyOf(*node.mutable_attribute()));
    } else if (choice < 7) {
      if (const OpSchema* schema = SchemaOf(node.op_type(), node.domain())) AddAttributes(node, *schema);
    } else if (choice < 10 && !node.input().empty()) {
      AnyOf(*node.mutable_input()) = OneIn(2) ? AnyValue(graph, index) : NewOperand(graph, usual_type_);
    } else if (choice == 10) {
      auto& names = OneIn(2) ? *node.mutable_input() : *node.mutable_output();
      if (!names.empty() && OneIn(2)) {
        names.RemoveLast();
      } else {
        names.Add(&names == node.mutable_input() ? AnyValue(graph, index) : NewName());
      }
    } else if (!node.attribute().empty()) {
      node.mutable_attribute()->DeleteSubrange(Below(node.attribute_size()), 1);
    }
  }

  void Edit(GraphProto& graph) {
    const int choice = Below(16);
    if (choice < 6 && !graph.initializer().empty()) {
      TensorProto& tensor = AnyOf(*graph.mutable_initializer());
      const Ints dims = OneIn(3) ? AnyShape() : Ints(tensor.dims().begin(), tensor.dims().end());
      Fill(tensor, OneIn(8) ? usual_type_ : tensor.data_type(), dims);
    } else if (choice < 8 && !graph.input().empty()) {
      Reshape(AnyOf(*graph.mutable_input()), AnyShape());
    } else if (choice == 8) {
      AddNode(graph);
    } else if (choice == 9 && !model_.opset_import().empty()) {
      model_.mutable_opset_import(0)->set_version(1 + Below(kNewestOpset + 1));
    } else if (choice == 10 && !graph.output().empty()) {
      graph.mutable_output()->DeleteSubrange(Below(graph.output_size()), 1);
    } else {
      EditNode(graph, Below(graph.node_size()));
    }
  }

  void StartAnew() {
    model_.Clear();
    model_.set_ir_version(kNewestIrVersion);
    model_.add_opset_import()->set_version(OneIn(2) ? kNewestOpset : 7 + Below(kNewestOpset - 7));
    auto& classical = *model_.add_opset_import();
    classical.set_domain("ai.onnx.ml");
    classical.set_version(1 + Below(5));
    while (model_.graph().node().empty()) AddNode(*model_.mutable_graph());
  }

  ModelProto& model_;
  std::mt19937 random_;
  int usual_rank_ = Below(5);
  int usual_dim_ = 1 + Below(3);
  int32_t usual_type_ = OneIn(3) ? 1 + Below(28) : OneIn(2) ? TensorProto::FLOAT : TensorProto::INT64;
};

}  // namespace

std::string MutateModel(std::string_view model, unsigned seed) {
  ModelProto parsed;
  if (!parsed.ParseFromArray(model.data(), static_cast<int>(model.size()))) parsed.Clear();
  Mutator(parsed, seed).Mutate();
  return parsed.SerializeAsString();
}

}  // namespace onnxfold
