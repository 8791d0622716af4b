#include "passes/patterns/check/sampler.h"

#include <algorithm>
#include <map>

namespace onnxfold::patterns {
namespace {

constexpr size_t kHighestTriedRank = 5;
constexpr int64_t kMostDrawnElements = 1 << 20;

int64_t CountOf(const Ints& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) count = SaturatingMul(count, dim);
  return count;
}

}  // namespace

int64_t Sampler::Size() {
  if (!elements_.sizes().empty() && random_.OneIn(8)) return random_.Among(elements_.sizes());
  return random_.OneIn(40) ? random_.Between(5, 17) : random_.Among({0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4});
}

// All dims are `size_of_all`, unless that is 0.
Ints Sampler::Shape(size_t rank, int64_t size_of_all) {
  Ints dims(rank);
  for (int64_t& dim : dims) dim = size_of_all > 0 ? size_of_all : Size();
  // One long axis shows as much as several.
  for (int64_t& dim : dims) {
    if (CountOf(dims) > 2048) dim = std::min<int64_t>(dim, 2);
  }
  return dims;
}

void Sampler::ObeyDeclarations(const Variant& variant, Shapes& shapes, int64_t size_of_all) {
  std::map<std::string_view, int64_t> named;
  const size_t first = random_.Below(std::max<size_t>(shapes.size(), 1));
  for (size_t k = 0; k < shapes.size(); ++k) {
    const size_t i = (first + k) % shapes.size();
    const Attribute* declared = variant.inputs[i].shape;
    if (declared == nullptr) continue;
    if (shapes[i].size() != declared->ints.size()) shapes[i] = Shape(declared->ints.size(), size_of_all);
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      int64_t& dim = shapes[i][axis];
      if (declared->ints[axis] >= 0) dim = declared->ints[axis];
      if (!declared->strings[axis].empty())
        dim = named.try_emplace(declared->strings[axis], dim).first->second;
    }
  }
}

Sampler::Shapes Sampler::FreshShapes(const Instance& instance) {
  enum Relation : uint8_t { kSame, kBroadcast, kUnrelated };
  const Variant& variant = *instance.variant;
  const Relation relation = random_.Among({kSame, kBroadcast, kUnrelated});
  const int64_t size_of_all = random_.OneIn(3) ? random_.Between(1, 3) : 0;
  const auto draw_rank = [&] {
    return random_.Among<size_t>({0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, kHighestTriedRank});
  };
  const Ints base = Shape(draw_rank(), size_of_all);
  Shapes shapes;
  for (const Variant::Input& input : variant.inputs) {
    Ints& dims = shapes.emplace_back(base);
    if (input.is_setting && !random_.OneIn(6)) {
      const int64_t rank = std::ssize(base);
      dims =
          random_.OneIn(5) ? Ints() : Ints{random_.Among<int64_t>({1, 1, 1, 2, 0, 3, rank, rank, 2 * rank})};
    } else if (relation == kUnrelated && shapes.size() > 1) {
      dims = Shape(random_.Among<size_t>({0, 1, 1, base.size(), base.size(), draw_rank()}), size_of_all);
    } else if (relation == kBroadcast) {
      if (random_.OneIn(2)) dims.erase(dims.begin(), dims.begin() + random_.Between(0, std::ssize(dims)));
      for (int64_t& dim : dims) dim = random_.OneIn(3) ? 1 : dim;
    }
  }
  ObeyDeclarations(variant, shapes, size_of_all);
  return shapes;
}

void Sampler::VaryShapes(const Variant& variant, Shapes& shapes) {
  if (shapes.empty()) return;
  Ints& one = shapes[random_.Below(shapes.size())];
  const int64_t size = Size();
  const size_t change = random_.Below(5);
  if (change == 0 || one.empty()) {
    one = Shape(random_.Below(kHighestTriedRank), 0);
  } else if (change == 1) {
    one[random_.Below(one.size())] = size;
  } else if (change == 2) {
    if (one.size() < kHighestTriedRank) one.insert(one.begin(), size);
  } else {
    // Dims that an op needs to be equal are among those that are.
    const int64_t old = random_.Among(one);
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (variant.inputs[i].is_setting) continue;
      for (int64_t& dim : shapes[i]) dim = dim == old && (change == 3 || random_.OneIn(2)) ? size : dim;
    }
  }
  ObeyDeclarations(variant, shapes, 0);
}

void Sampler::DrawTypes(Instance& instance) {
  instance.types.clear();
  const bool are_plain = random_.OneIn(3);
  for (const std::vector<DType>& types : instance.variant->types_of_class) {
    instance.types.push_back(types.empty() ? DType::kUndefined : are_plain ? types[0] : random_.Among(types));
  }
}

void Sampler::DrawElements(Instance& instance, const Shapes& shapes, bool keep_settings) {
  const Variant& variant = *instance.variant;
  const auto draw_mix = [&] { return static_cast<Mix>(random_.Below(kMixCount)); };
  const Mix common = draw_mix();
  const bool is_common = random_.OneIn(2);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Variant::Input& input = variant.inputs[i];
    const DType type = instance.types[variant.class_of[i]];
    const auto fits = [&](const Tensor& tensor) {
      return tensor && tensor.dtype() == type && std::ranges::equal(tensor.dims(), shapes[i]);
    };
    Tensor& tensor = instance.inputs[i];
    if (!input.is_used || CountOf(shapes[i]) > kMostDrawnElements) {
      tensor = {};
    } else if (input.is_setting && keep_settings && fits(tensor)) {
      continue;
    } else if (const Tensor& twin = instance.inputs[random_.Below(i + 1)]; fits(twin) && random_.OneIn(8)) {
      tensor = twin;
    } else {
      tensor = elements_.Draw(type, shapes[i], is_common ? common : draw_mix(), input);
    }
  }
}

Instance Sampler::Fresh(const Variant& variant) {
  Instance instance = {.variant = &variant, .inputs = std::vector<Tensor>(variant.inputs.size())};
  DrawTypes(instance);
  DrawElements(instance, FreshShapes(instance), false);
  for (const Variant::Slot& slot : variant.slots)
    instance.attributes.push_back(DrawAttribute(instance, slot));
  return instance;
}

Instance Sampler::Varied(Instance instance) {
  const Variant& variant = *instance.variant;
  Shapes shapes;
  for (const Tensor& input : instance.inputs) {
    shapes.push_back(input ? Ints(input.dims().begin(), input.dims().end()) : Ints());
  }
  if (random_.OneIn(2)) VaryShapes(variant, shapes);
  const bool has_new_types = random_.OneIn(4);
  if (has_new_types) DrawTypes(instance);
  DrawElements(instance, shapes, !random_.OneIn(3));
  for (size_t i = 0; i < variant.slots.size(); ++i) {
    const Attribute& use = *variant.slots[i].use;
    const bool follows_types = use.type == AttributeType::kTensor || use.name == "to" || use.name == "dtype";
    if (random_.OneIn(variant.slots.size() + 1) || (has_new_types && follows_types)) {
      instance.attributes[i] = DrawAttribute(instance, variant.slots[i]);
    }
  }
  return instance;
}

}  // namespace onnxfold::patterns
