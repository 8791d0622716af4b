// ArrayFeatureExtractor, Binarizer, LabelEncoder and TreeEnsemble, of the ai.onnx.ml domain.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

Outcome ArrayFeatureExtractor(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  Exprs dims = c.in(0).dims;
  dims.back() = Product(c.in(1).dims);
  if (dims.size() == 1) dims.insert(dims.begin(), 1);
  c.SetShape(0, c.in(0).dtype, dims);
  if (!c.Evaluate(c.OutCount(0))) return Done();
  const auto indices = c.Read<int64_t>(1);
  const int64_t length = c.Shape(0).back(), width = ElementWidth(c.in(0).dtype), count = c.OutCount(0);
  if (std::ranges::any_of(indices, [&](int64_t index) { return index < 0 || index >= length; })) {
    return c.Invalid("an index is out of range");
  }
  const std::byte* x = c.ReadRaw(0);
  std::byte* y = c.WriteRaw(0);
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(y + i * width, x + (i / std::ssize(indices) * length + indices[i % indices.size()]) * width,
                width);
  }
  return Done();
}

Outcome Binarizer(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  if (!c.Evaluate(c.Count(0))) return Done();
  const double threshold = c.Float("threshold", 0);
  std::ranges::transform(c.Read<double>(0), c.Write<double>(0).begin(),
                         [&](double x) { return x > threshold; });
  return Done();
}

template <typename T>
Tensor ListTensor(std::span<const T> list) {
  return Tensor::Copy(kDTypeOf<T>, Ints{std::ssize(list)}, list.data());
}

// The keys or the values, in whichever attribute holds them.
Tensor LabelColumn(OpContext& c, std::string_view name) {
  if (const auto list = c.IntList(Cat(name, "_int64s")); !list.empty()) return ListTensor(list);
  if (const auto list = c.FloatList(Cat(name, "_floats")); !list.empty()) return ListTensor(list);
  if (const auto list = c.StringList(Cat(name, "_strings")); !list.empty()) return ListTensor(list);
  return c.TensorAttribute(Cat(name, "_tensor"));
}

Tensor DefaultLabel(OpContext& c, DType type) {
  if (Tensor given = c.TensorAttribute("default_tensor")) return given;
  if (type == DType::kString) return ListTensor<std::string_view>({{c.String("default_string", "_Unused")}});
  if (IsFloat(type)) return ListTensor<float>({{c.Float("default_float", -0.0F)}});
  return ListTensor<int64_t>({{c.Int("default_int64", -1)}});
}

// Bytes that are equal for elements that match: all NaNs do, and so do both zeros.
std::string LabelKey(DType type, const Bytes& elements, int64_t i) {
  if (type == DType::kString) return std::string(elements.As<std::string_view>()[i]);
  const std::byte* element = elements.data() + i * ElementWidth(type);
  double number = 1;
  if (IsFloat(type)) ConvertElements(type, element, DType::kDouble, &number, 1);
  if (std::isnan(number)) return "";
  return number == 0 ? std::string(ElementWidth(type), '\0')
                     : std::string(reinterpret_cast<const char*>(element), ElementWidth(type));
}

Outcome LabelEncoder(OpContext& c) {
  const Tensor keys = LabelColumn(c, "keys"), values = LabelColumn(c, "values");
  if (!keys || !values || keys.count() != values.count())
    return c.Invalid("there must be a value for each key");
  c.SetShape(0, values.dtype(), c.in(0).dims);
  if (!c.InputsAreConstant()) return Done();
  const DType type = c.in(0).dtype;
  if (keys.dtype() != type) return c.Invalid("the keys must have the input's type");
  const Tensor otherwise = DefaultLabel(c, values.dtype());
  if (otherwise.dtype() != values.dtype() || otherwise.count() != 1)
    return Declined("its default is not of the values' type");
  if (!c.Evaluate(Rounds({SaturatingAdd(c.in(0).constant.file_bytes(), keys.file_bytes()), 8})))
    return Done();
  const Bytes key_bytes = keys.Read(), value_bytes = values.Read(), default_bytes = otherwise.Read();
  const Bytes x = c.in(0).constant.Read();
  const int64_t width = ElementWidth(values.dtype()), count = c.Count(0);
  absl::flat_hash_map<std::string, const std::byte*> labels;
  for (int64_t i = 0; i < keys.count(); ++i) {
    const std::string key = LabelKey(type, key_bytes, i);
    // NaN matches nothing before version 4.
    if (IsFloat(type) && key.empty() && c.opset() < 4) continue;
    if (!labels.emplace(key, value_bytes.data() + i * width).second) {
      return Declined("runtimes disagree on which of two equal keys counts");
    }
  }
  std::byte* y = c.WriteRaw(0);
  for (int64_t i = 0; i < count; ++i) {
    const auto label = labels.find(LabelKey(type, x, i));
    std::memcpy(y + i * width, label == labels.end() ? default_bytes.data() : label->second, width);
  }
  return Done();
}

std::vector<double> NumbersOfAttribute(OpContext& c, std::string_view name) {
  const Tensor tensor = c.TensorAttribute(name);
  if (!tensor || (!IsFloat(tensor.dtype()) && !IsInteger(tensor.dtype()))) return {};
  std::vector<double> numbers(tensor.count());
  ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, numbers.data(), tensor.count());
  return numbers;
}

struct TreeNode {
  enum class Test : uint8_t { kLe, kLt, kGe, kGt, kEq, kNe, kMember };
  struct Branch {
    int64_t index;
    bool is_leaf;
  };

  bool Holds(double x) const {
    if (std::isnan(x) && missing_is_true) return true;
    switch (test) {
      case Test::kLe:
        return x <= split;
      case Test::kLt:
        return x < split;
      case Test::kGe:
        return x >= split;
      case Test::kGt:
        return x > split;
      case Test::kEq:
        return x == split;
      case Test::kNe:
        return x != split;
      case Test::kMember:
        return std::ranges::count(members, x) != 0;
    }
    return false;
  }

  Test test;
  int64_t feature;
  double split;
  bool missing_is_true;
  Branch if_true, if_false;
  std::vector<double> members;
};

absl::StatusOr<std::vector<TreeNode>> ReadTreeNodes(OpContext& c, int64_t features, int64_t leaves) {
  const std::vector<double> tests = NumbersOfAttribute(c, "nodes_modes"),
                            splits = NumbersOfAttribute(c, "nodes_splits");
  const std::vector<double> members = NumbersOfAttribute(c, "membership_values");
  const auto feature = c.IntList("nodes_featureids"), missing = c.IntList("nodes_missing_value_tracks_true");
  const auto if_true = c.IntList("nodes_truenodeids"), true_is_leaf = c.IntList("nodes_trueleafs");
  const auto if_false = c.IntList("nodes_falsenodeids"), false_is_leaf = c.IntList("nodes_falseleafs");
  for (const size_t size :
       {splits.size(), feature.size(), if_true.size(), true_is_leaf.size(), if_false.size(),
        false_is_leaf.size(), missing.empty() ? tests.size() : missing.size()}) {
    if (size != tests.size()) return c.Invalid("the lists that describe nodes must be equally long");
  }
  const auto exists = [&](TreeNode::Branch to) {
    return to.index >= 0 && to.index < (to.is_leaf ? leaves : std::ssize(tests));
  };
  std::vector<TreeNode> nodes;
  auto member = members.begin();
  for (size_t i = 0; i < tests.size(); ++i) {
    if (!(tests[i] >= 0 && tests[i] <= static_cast<int>(TreeNode::Test::kMember)))
      return c.Invalid("a node's mode is not known");
    TreeNode node{static_cast<TreeNode::Test>(tests[i]),
                  feature[i],
                  splits[i],
                  !missing.empty() && missing[i] != 0,
                  {if_true[i], true_is_leaf[i] != 0},
                  {if_false[i], false_is_leaf[i] != 0}};
    if (node.feature < 0 || node.feature >= features || !exists(node.if_true) || !exists(node.if_false)) {
      return c.Invalid("a node refers to a feature, a node or a leaf that does not exist");
    }
    while (node.test == TreeNode::Test::kMember && member != members.end() && !std::isnan(*member++)) {
      node.members.push_back(member[-1]);
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

// -1 if the nodes form a cycle.
int64_t FindLeaf(std::span<const TreeNode> nodes, int64_t root, const double* features) {
  TreeNode::Branch at{root, false};
  for (size_t depth = 0; depth < nodes.size() && !at.is_leaf; ++depth) {
    const TreeNode& node = nodes[at.index];
    at = node.Holds(features[node.feature]) ? node.if_true : node.if_false;
  }
  return at.is_leaf ? at.index : -1;
}

Outcome TreeEnsemble(OpContext& c) {
  enum Aggregate : uint8_t { kAverage, kSum, kMin, kMax };
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  ASSIGN_OR_RETURN(const int64_t targets, PositiveInt(c, "n_targets"));
  c.SetShape(0, c.in(0).dtype, {c.in(0).dims[0], targets});
  if (!c.InputsAreConstant()) return Done();
  const int64_t aggregate = c.Int("aggregate_function", kSum), rows = c.Shape(0)[0], features = c.Shape(0)[1];
  if (aggregate < kAverage || aggregate > kMax) return c.Invalid("aggregate_function is not known");
  if (c.Int("post_transform", 0) != 0) return Declined("runtimes disagree on post_transform");
  const auto roots = c.IntList("tree_roots"), target_of = c.IntList("leaf_targetids");
  const std::vector<double> weights = NumbersOfAttribute(c, "leaf_weights");
  ASSIGN_OR_RETURN(const std::vector<TreeNode> nodes, ReadTreeNodes(c, features, std::ssize(weights)));
  const auto all_below = [](std::span<const int64_t> indices, int64_t count) {
    return std::ranges::all_of(indices, [&](int64_t index) { return index >= 0 && index < count; });
  };
  if (target_of.size() != weights.size() || !all_below(target_of, targets) ||
      !all_below(roots, std::ssize(nodes))) {
    return c.Invalid("each leaf must have a target, and each tree a root");
  }
  int64_t longest_walk = 0;
  for (const TreeNode& node : nodes) longest_walk += 1 + std::ssize(node.members);
  if (!c.Evaluate(Rounds({rows, std::ssize(roots), longest_walk}))) return Done();
  const auto x = c.Read<double>(0);
  const auto y = c.WriteZeros<double>(0);
  std::vector<bool> scored(y.size());
  for (int64_t walk = 0; walk < rows * std::ssize(roots); ++walk) {
    const int64_t row = walk / std::ssize(roots);
    const int64_t leaf = FindLeaf(nodes, roots[walk % roots.size()], &x[row * features]);
    if (leaf < 0) return c.Invalid("a tree has a cycle");
    const int64_t i = row * targets + target_of[leaf];
    const double weight = weights[leaf];
    if (aggregate <= kSum) {
      y[i] += aggregate == kSum ? weight : weight / static_cast<double>(roots.size());
    } else if (!scored[i] || (aggregate == kMin ? weight < y[i] : weight > y[i])) {
      y[i] = weight;
    }
    scored[i] = true;
  }
  return Done();
}

}  // namespace

void RegisterClassicalMl(Registry& registry) {
  constexpr std::string_view kMl = "ai.onnx.ml";
  registry.Add("ArrayFeatureExtractor", ArrayFeatureExtractor, {2, kAnyElement | kKeepsType, kMl});
  registry.Add("Binarizer", Binarizer, {1, kKeepsType | kStep, kMl});
  registry.Add("LabelEncoder", LabelEncoder, {1, kAnyElement | kStep, kMl, 2});
  registry.Add("TreeEnsemble", TreeEnsemble, {1, kRounds | kKeepsType | kStep, kMl, 5});
}

}  // namespace onnxfold::nn
