// The values that the checker tries for an attribute which a pattern binds.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "passes/edit/numbers.h"
#include "passes/patterns/check/sampler.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {
namespace {

// ONNX's schemas name the words that an attribute takes only in prose. A kernel refuses those of other ops.
constexpr std::pair<std::string_view, std::string_view> kWords[] = {
    {"approximate", "none tanh"},
    {"auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
    {"coordinate_transformation_mode",
     "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize "
     "output_half_pixel"},
    {"direction", "LEFT RIGHT forward reverse bidirectional"},
    {"equation", "ij,jk->ik ij,kj->ik bij,bjk->bik i,i-> i,j->ij ij,ij->ij ij->ji ij->i ii->i ...i->..."},
    {"keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
    {"mode", "constant reflect edge wrap nearest linear cubic bilinear bicubic DCR CRD avg max"},
    {"nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
    {"padding_mode", "zeros border reflection"},
    {"reduction", "none add mul max min sum mean"},
    {"round_mode", "up down nearest"},
};

std::vector<std::string_view> WordsFor(std::string_view attribute) {
  std::vector<std::string_view> words;
  for (auto [name, list] : kWords) {
    while (name == attribute && !list.empty()) {
      words.push_back(list.substr(0, list.find(' ')));
      list.remove_prefix(std::min(list.size(), words.back().size() + 1));
    }
  }
  return words;
}

bool IsCount(std::string_view name) {
  return name == "group" || name == "k" || name.ends_with("size") || name.starts_with("num_") ||
         name.ends_with("_heads");
}

}  // namespace

int64_t Sampler::DrawInt(std::string_view name, const Attribute* fallback) {
  if (name == "stash_type") return 1;
  if (IsCount(name) || name == "p" || name == "batch_dims")
    return random_.Between(name == "batch_dims" ? 0 : 1, 4);
  const bool is_position = name.ends_with("axis") || name == "start" || name == "end";
  if (!is_position && fallback != nullptr && (fallback->i == 0 || fallback->i == 1))
    return random_.Between(0, 1);
  return random_.OneIn(2) ? random_.Between(-1, 1) : random_.Between(-4, 4);
}

Ints Sampler::DrawInts(std::string_view name, size_t rank) {
  if (name == "perm" || name == "axes" || (name.starts_with("value") && random_.OneIn(2))) {
    Ints axes(rank + (name == "perm" ? 0 : random_.Below(2)));
    std::iota(axes.begin(), axes.end(), 0);
    for (size_t i = axes.size(); i > 1; --i) std::swap(axes[i - 1], axes[random_.Below(i)]);
    if (name == "perm" || axes.empty()) return axes;
    const int64_t count = std::ssize(axes);
    axes.resize(random_.OneIn(2) ? 1 : random_.Below(axes.size() + 1));
    for (int64_t& axis : axes) axis -= random_.OneIn(3) ? count : 0;
    return axes;
  }
  const size_t spatial = std::max<size_t>(rank, 3) - 2;
  const bool is_padding = name == "pads" || name == "output_padding";
  const bool is_window = name == "kernel_shape" || name == "strides" || name == "dilations";
  size_t length = random_.Among<size_t>({1, 2, rank, 2 * rank});
  if (is_window || (is_padding && !random_.OneIn(3))) length = name == "pads" ? 2 * spatial : spatial;
  const bool may_be_negative = !is_window && random_.OneIn(is_padding ? 6 : 2);
  Ints numbers(length);
  for (int64_t& number : numbers) {
    number = (is_window ? 1 : 0) +
             (random_.OneIn(2) ? 0 : random_.Between(may_be_negative ? -2 : 0, is_window ? 2 : 3));
  }
  return numbers;
}

Attribute Sampler::DrawAttribute(const Instance& instance, const Variant::Slot& slot) {
  const Term& term = form_.terms[slot.term];
  const Attribute& use = *slot.use;
  const std::unique_ptr<const Signature> signature = FindSignature(term.domain, term.op, term.version);
  const AttributeSignature* known = signature != nullptr ? signature->attribute(use.name) : nullptr;
  const Attribute* fallback = DefaultOf(signature.get(), use.name);
  const DType type = instance.types[instance.variant->class_of[slot.term]];
  const Tensor& some_input = instance.inputs.empty() ? Tensor() : instance.inputs[0];
  const size_t rank = some_input && !random_.OneIn(4) ? some_input.dims().size() : random_.Below(5);
  const auto real = [&] {
    const double number = ReadReals(
        elements_.Draw(DType::kFloat, {},
                       random_.Among({Mix::kWhole, Mix::kReal, Mix::kPositive, Mix::kAllSpecial}), {}))[0];
    return std::isfinite(number) ? static_cast<float>(number) : 0.25F;
  };

  Attribute value = {.type = use.type};
  const bool may_be_absent =
      known != nullptr ? !known->required : !use.name.starts_with("value") || term.name == "value";
  if (may_be_absent && random_.OneIn(4)) {
    value = fallback != nullptr ? *fallback : Attribute{};
  } else if (use.type == AttributeType::kInt) {
    value.i = use.name == "to" || use.name.ends_with("dtype") ? static_cast<int64_t>(type)
                                                              : DrawInt(use.name, fallback);
  } else if (use.type == AttributeType::kFloat) {
    value.f = real();
  } else if (use.type == AttributeType::kInts) {
    value.ints = arena_.SaveArray<int64_t>(DrawInts(use.name, rank));
  } else if (use.type == AttributeType::kFloats) {
    std::vector<float> numbers(random_.Between(1, 4));
    std::ranges::generate(numbers, real);
    value.floats = arena_.SaveArray<float>(numbers);
  } else if (use.type == AttributeType::kTensor) {
    const Ints dims = term.kind == TermKind::kOp ? Ints{1} : Shape(random_.Below(3), 0);
    const Tensor tensor = elements_.Draw(type, dims, random_.Among({Mix::kWhole, Mix::kAllSpecial}), {});
    value = AttributeOf(tensor, use.type, arena_).value_or(value);
  } else if (const std::vector<std::string_view> words = WordsFor(use.name); !words.empty()) {
    value.s = random_.Among(words);
  } else {
    value = fallback != nullptr ? *fallback : Attribute{};
  }
  value.name = use.reference;
  return value;
}

}  // namespace onnxfold::patterns
