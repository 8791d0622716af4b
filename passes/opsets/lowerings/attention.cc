// Attention, RotaryEmbedding and TensorScatter.
#include <cmath>
#include <limits>

#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

// From batch, sequence and hidden to batch, sequence, heads and head size.
Value* SplitHidden(Speller& s, Value* x, int64_t heads) {
  return s.Reshape(x, s.Concat({s.Dims(x, 0, 2), s.List({heads}), s("Div", {s.Dim(x, 2), s.List({heads})})}));
}

Value* JoinHidden(Speller& s, Value* x) {
  return s.Reshape(x, s.Concat({s.Dims(x, 0, 2), s.Count(x, 2, 4)}));
}

double LowestOf(DType type) {
  if (type == DType::kFloat16) return -0x1.FFCp15;
  if (type == DType::kBfloat16) return -0x1.FEp127;
  return type == DType::kDouble ? std::numeric_limits<double>::lowest()
                                : std::numeric_limits<float>::lowest();
}

class AttentionSpelling {
 public:
  AttentionSpelling(Speller& s, Node& node) : s_(s), node_(node), type_(node.input(0)->fact.dtype) {}

  absl::Status Run() {
    q_ = Heads(0, "q_num_heads");
    k_ = WithPast(Heads(1, "kv_num_heads"), kPastKey);
    Value* v = WithPast(Heads(2, "kv_num_heads"), kPastValue);
    if (q_->fact.rank() != 4 || k_->fact.rank() != 4 || v->fact.rank() != 4) return Cannot("it is not valid");

    Value* stages[4] = {Scores()};
    stages[1] = stages[0];
    if (const float cap = FloatOf(node_, "softcap", 0); cap != 0) {
      Value* limit = s_.Number(cap, type_);
      stages[1] = s_("Mul", {s_("Tanh", {s_("Div", {stages[0], limit})}), limit});
    }
    Value* bias = Bias();
    stages[2] = bias != nullptr ? s_("Add", {stages[1], bias}) : stages[1];
    const DType precision = DTypeFromCode(IntOf(node_, "softmax_precision", static_cast<int64_t>(type_)));
    stages[3] = s_.Cast(s_("Softmax", {s_.Cast(stages[2], precision)}, {IntAttribute("axis", -1)}), type_);
    if (may_mask_a_row_) {
      // Such a row gives zeros. ONNX Runtime counts the lowest number as masking too.
      Value* best = bias->fact.rank() > 0 ? s_.Reduce("ReduceMax", bias, {-1}) : bias;
      stages[3] =
          s_.Where(s_("Greater", {best, s_.Number(LowestOf(type_), type_)}), stages[3], s_.Number(0, type_));
    }
    Value* y = s_.Cast(s_("MatMul", {s_.Cast(stages[3], v->fact.dtype), ForEachQueryHead(v)}), type_);
    if (node_.input(0)->fact.rank() == 3) y = JoinHidden(s_, s_.Transpose(y, {0, 2, 1, 3}));
    ASSIGN_OR_RETURN(const int shown, AxisOf(IntOf(node_, "qk_matmul_output_mode", 0), 4));
    return s_.ReplaceAll({y, k_, v, stages[shown]});
  }

 private:
  static constexpr int kMask = 3;
  static constexpr int kPastKey = 4;
  static constexpr int kPastValue = 5;
  static constexpr int kLengths = 6;

  Value* Heads(int input, std::string_view count) {
    Value* x = node_.input(input);
    return x->fact.rank() == 3 ? s_.Transpose(SplitHidden(s_, x, IntOf(node_, count, 1)), {0, 2, 1, 3}) : x;
  }

  Value* WithPast(Value* x, int past) {
    return node_.input(past) != nullptr ? s_.Concat({node_.input(past), x}, 2) : x;
  }

  // One head needs no repeating, since MatMul broadcasts it.
  Value* ForEachQueryHead(Value* x) {
    if (x->fact.dims[1] == 1 || ProvenEqual(x->fact.dims[1], q_->fact.dims[1])) return x;
    Value* copies = s_.Concat({s_("Div", {s_.Dim(q_, 1), s_.Dim(x, 1)}), s_.List({1, 1})});
    return s_.Reshape(s_("Expand", {s_.Unsqueeze(x, {2}), copies}),
                      s_.Concat({s_.Dim(x, 0), s_.Dim(q_, 1), s_.Dims(x, 2, 4)}));
  }

  Value* Scores() {
    const Attribute* stated = node_.attribute("scale");
    const DType real = type_ == DType::kDouble ? type_ : DType::kFloat;
    Value* scale = stated != nullptr
                       ? s_.Number(stated->f, real)
                       : s_("Reciprocal", {s_("Sqrt", {s_.Cast(s_.Squeeze(s_.Dim(q_, 3), {0}), real)})});
    Value* keys = s_.Transpose(ForEachQueryHead(k_), {0, 1, 3, 2});
    // Scaling first keeps a narrow type from overflowing.
    if (type_ != real) return s_("MatMul", {s_("Mul", {q_, s_.Cast(scale, type_)}), keys});
    return s_("Mul", {s_("MatMul", {q_, keys}), scale});
  }

  // What is added to the scores, or null.
  Value* Bias() {
    Value* bias = MaskAsBias();
    Value* lengths = node_.input(kLengths);
    const int64_t left = IntOf(node_, "left_window_size", -1);
    const int64_t right = IntOf(node_, "is_causal", 0) != 0 ? 0 : IntOf(node_, "right_window_size", -1);
    if (lengths == nullptr && left < 0 && right < 0) return bias;
    may_mask_a_row_ |= lengths != nullptr || left >= 0;

    Value* key = s_.Iota(s_.Dim(k_, 2));
    Value* query = s_.Iota(s_.Dim(q_, 2), 1);
    if (lengths != nullptr) lengths = s_.Unsqueeze(lengths, {1, 2, 3});
    if (node_.input(kPastKey) != nullptr) {
      query = s_("Add", {query, s_.Dim(node_.input(kPastKey), 2)});
    } else if (lengths != nullptr) {
      query = s_("Add", {query, s_("Sub", {lengths, s_.Dim(q_, 2)})});
    }
    if (bias == nullptr) bias = s_.Number(0, type_);
    const auto hide = [&](Value* low, Value* high) {
      bias = s_.Where(s_("Less", {low, high}), s_.Number(kMinusInfinity, type_), bias);
    };
    if (right >= 0) hide(s_("Add", {query, s_.Int(right)}), key);
    if (left >= 0) hide(key, s_("Sub", {query, s_.Int(left)}));
    if (lengths != nullptr) hide(s_("Sub", {lengths, s_.Int(1)}), key);
    return bias;
  }

  Value* MaskAsBias() {
    constexpr int64_t kPaddedSince = 24;
    Value* mask = node_.input(kMask);
    if (mask == nullptr) return nullptr;
    Value* hidden = s_.Number(kMinusInfinity, type_);
    const bool is_bool = mask->fact.dtype == DType::kBool;
    Value* bias = is_bool ? s_.Where(mask, s_.Number(0, type_), hidden) : s_.Cast(mask, type_);
    may_mask_a_row_ = is_bool || !(mask->fact.least > LowestOf(type_));
    const int rank = mask->fact.rank();
    if (node_.op->version < kPaddedSince || rank == 0 ||
        ProvenEqual(mask->fact.dims.back(), k_->fact.dims[2]))
      return bias;
    may_mask_a_row_ = true;
    Value* missing = s_("Sub", {s_.Dim(k_, 2), s_.Dim(mask, rank - 1)});
    return s_("Pad",
              {bias, s_.Concat({s_.List(Ints(2 * static_cast<size_t>(rank) - 1, 0)), missing}), hidden});
  }

  Speller& s_;
  Node& node_;
  DType type_;
  Value* q_ = nullptr;  // Both as batch, heads, sequence and head size.
  Value* k_ = nullptr;
  bool may_mask_a_row_ = false;
};

absl::Status LowerAttention(Speller& s, Node& node) { return AttentionSpelling(s, node).Run(); }

absl::Status LowerRotaryEmbedding(Speller& s, Node& node) {
  const bool has_heads = node.input(0)->fact.rank() == 4;
  const int64_t heads = IntOf(node, "num_heads", 0);
  if (!has_heads && (node.input(0)->fact.rank() != 3 || heads < 1)) return Cannot("it is not valid");
  Value* x = has_heads ? node.input(0) : SplitHidden(s, node.input(0), heads);
  const int64_t stated = IntOf(node, "rotary_embedding_dim", 0);
  Value* turned = stated > 0 ? s.List({stated}) : s.Dim(x, 3);
  Value* half = s("Div", {turned, s.List({2})});
  Value* zero = s.List({0});
  const auto table = [&](int input) {
    Value* rows = s.Slice(node.input(input), -1, zero, half);
    return s.Unsqueeze(node.input(3) != nullptr ? s.Gather(rows, node.input(3)) : rows, {has_heads ? 1 : 2});
  };
  Value* cos = table(1);
  Value* sin = table(2);

  const bool interleaved = IntOf(node, "interleaved", 0) != 0;
  Value* a = interleaved ? s.Slice(x, 3, zero, turned, 2) : s.Slice(x, 3, zero, half);
  Value* b = interleaved ? s.Slice(x, 3, s.List({1}), turned, 2) : s.Slice(x, 3, half, turned);
  std::vector<Value*> parts;
  for (const bool is_first : {true, false}) {
    Value* along = s("Mul", {is_first ? a : b, cos});
    parts.push_back(s(is_first ? "Sub" : "Add", {along, s("Mul", {is_first ? b : a, sin})}));
  }
  if (interleaved) {
    Value* pairs = s.Concat({s.Unsqueeze(parts[0], {4}), s.Unsqueeze(parts[1], {4})}, 4);
    parts = {s.Reshape(pairs, s.Concat({s.Dims(x, 0, 3), turned}))};
  }
  if (stated > 0) parts.push_back(s.Slice(x, 3, turned, s.List({kInt64Max})));
  Value* y = s.Concat(parts, 3);
  return s.Replace(has_heads ? y : s.Reshape(y, s("Shape", {node.input(0)})));
}

absl::Status LowerTensorScatter(Speller& s, Node& node) {
  Value* cache = node.input(0);
  Value* update = node.input(1);
  const int rank = cache->fact.rank();
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", -2), rank));
  Value* positions = s.Iota(s.Dim(update, axis), rank - 1 - axis);
  if (node.input(2) != nullptr) positions = s("Add", {positions, s.Unsqueeze(node.input(2), Span(1, rank))});
  if (StringOf(node, "mode") == "circular") positions = s("Mod", {positions, s.Dim(cache, axis)});
  return s.Replace(s("ScatterElements", {cache, s("Expand", {positions, s("Shape", {update})}), update},
                     {IntAttribute("axis", axis)}));
}

constexpr Lowering kAttentionLowerings[] = {
    {"Attention", LowerAttention},
    {"RotaryEmbedding", LowerRotaryEmbedding},
    {"TensorScatter", LowerTensorScatter},
};

}  // namespace

std::span<const Lowering> AttentionLowerings() { return kAttentionLowerings; }

}  // namespace onnxfold::opsets
