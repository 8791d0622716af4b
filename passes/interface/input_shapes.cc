#include "passes/interface/input_shapes.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "ir/status_macros.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

bool IsDimName(std::string_view entry) {
  return !entry.empty() && entry != "None" &&
         (absl::ascii_isalpha(entry[0]) || entry[0] == '_' || !absl::ascii_isascii(entry[0]));
}

std::string_view Unwrapped(std::string_view text, std::string_view ends) {
  const bool is_wrapped = text.size() >= 2 && text.front() == ends[0] && text.back() == ends[1];
  return is_wrapped ? text.substr(1, text.size() - 2) : text;
}

std::vector<std::string_view> EntriesOf(std::string_view list, const DeclaredType& type) {
  list = Trimmed(Unwrapped(Unwrapped(Trimmed(list), "[]"), "()"));
  if (list.empty()) return {};
  if (list.find(',') != kAbsent) return SplitAt(list, ',');
  // A name may hold an x too.
  std::vector<std::string_view> factors = SplitAt(list, 'x');
  const bool fills_rank = type.ranked && factors.size() == type.dims.size();
  return fills_rank || !IsDimName(list) ? factors : std::vector{list};
}

absl::Status ParseOneShape(const InputFinder& inputs, std::string_view text, std::string_view flag,
                           std::vector<StatedShape>& shapes) {
  const size_t colon = text.rfind(':');
  std::string_view name = text.substr(0, colon);
  if (!inputs.Has(name)) name = Unwrapped(Trimmed(name), "''");
  ASSIGN_OR_RETURN(const std::vector<Value*> found,
                   colon == kAbsent ? inputs.Only("NAME:DIMS") : inputs.Find(name));
  for (Value* input : found) {
    if (input->declared == nullptr || input->declared->kind != ValueKind::kTensor) {
      return absl::InvalidArgumentError(Cat("'", input->name, "' is not a tensor"));
    }
    shapes.push_back({input, EntriesOf(text.substr(colon + 1), *input->declared), flag});
    if (std::ssize(shapes.back().entries) > kMaxRank) {
      return absl::InvalidArgumentError(Cat("a shape has at most ", kMaxRank, " dims"));
    }
  }
  return absl::OkStatus();
}

absl::Status CannotBeDynamic(const Value& input, size_t axis) {
  return absl::InvalidArgumentError(Cat("axis ", axis, " of '", input.name, "' is fixed at ",
                                        input.declared->dims[axis].number,
                                        ", and the graph may rely on that; ? leaves it",
                                        axis == 0 ? ", and --dynamic-batch NAME frees a batch of 1" : ""));
}

// A new name must not be taken for one that the file uses for another size.
void RenameDimsThroughout(Model& model, const FormerNames& renamed,
                          const absl::flat_hash_set<std::string_view>& fresh,
                          const std::vector<std::string>& named_already) {
  const auto rename = [&](const DeclaredType*& type) {
    if (type == nullptr || type->kind != ValueKind::kTensor) return;
    std::vector<DeclaredDim> dims(type->dims.begin(), type->dims.end());
    bool changed = false;
    for (DeclaredDim& dim : dims) {
      const auto found = renamed.find(dim.name);
      if (dim.form != DeclaredDim::kName || (found == renamed.end() && !fresh.contains(dim.name))) continue;
      dim = found != renamed.end() ? DeclaredDim{DeclaredDim::kName, 0, found->second, dim.extra}
                                   : DeclaredDim{.extra = dim.extra};
      changed = true;
    }
    if (changed) type = WithDeclaredDims(model, *type, dims);
  };
  model.graph->ForEachGraph([&](Graph& graph) {
    for (GraphOutput& output : graph.outputs) rename(output.declared);
    for (Value* input : graph.inputs) {
      if (std::ranges::count(named_already, input->name) == 0) rename(input->declared);
    }
  });
  model.graph->ForEachNode([&](const Node& node) {
    for (Value* output : node.outputs()) {
      if (output != nullptr) rename(output->declared);
    }
  });
}

}  // namespace

absl::StatusOr<int64_t> ParseDimSize(std::string_view text) {
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc() && end == text.data() + text.size() && size >= 0) return size;
  return absl::InvalidArgumentError(Cat("'", text, "' is not a size"));
}

absl::StatusOr<std::vector<StatedShape>> ParseInputShapes(const InputFinder& inputs, std::string_view text) {
  std::vector<StatedShape> shapes;
  const bool is_one = inputs.Has(text.substr(0, text.rfind(':')));
  // Another input's shape starts at the last comma before a colon.
  size_t start = 0;
  for (size_t colon = is_one ? kAbsent : text.find(':'); colon != kAbsent;) {
    const size_t next = text.find(':', colon + 1);
    const size_t comma = next == kAbsent ? kAbsent : text.rfind(',', next);
    if (comma != kAbsent && comma > colon) {
      RETURN_IF_ERROR(ParseOneShape(inputs, text.substr(start, comma - start), text, shapes));
      start = comma + 1;
    }
    colon = next;
  }
  RETURN_IF_ERROR(ParseOneShape(inputs, text.substr(start), text, shapes));
  return shapes;
}

absl::StatusOr<FormerNames> NameInputDims(Model& model, const std::vector<StatedShape>& shapes,
                                          const std::vector<std::string>& named_already) {
  FormerNames renamed;
  absl::flat_hash_set<std::string_view> fresh;
  std::vector<std::pair<const StatedShape*, size_t>> named;
  for (const StatedShape& shape : shapes) {
    Value& input = *shape.input;
    if (!input.declared->ranked) {
      input.declared =
          WithDeclaredDims(model, *input.declared, std::vector<DeclaredDim>(shape.entries.size()));
    }
    if (input.declared->dims.size() != shape.entries.size()) continue;
    for (size_t axis = 0; axis < shape.entries.size(); ++axis) {
      const std::string_view entry = shape.entries[axis];
      const DeclaredDim& dim = input.declared->dims[axis];
      if (IsFixedDim(dim) && (IsDimName(entry) || entry == "-1")) {
        return AboutFlag("--input-shape", shape.flag, CannotBeDynamic(input, axis));
      }
      if (!IsDimName(entry) || entry == Cat(input.name, ".", axis)) continue;
      named.emplace_back(&shape, axis);
      if (entry != dim.name) fresh.insert(entry);
      if (HasOwnName(dim)) renamed.try_emplace(dim.name, model.arena.Save(entry));
    }
  }
  if (fresh.empty()) return FormerNames();
  for (const Value* input : model.graph->inputs) {
    if (input->declared == nullptr) continue;
    for (const DeclaredDim& dim : input->declared->dims) fresh.erase(dim.name);
  }
  RenameDimsThroughout(model, renamed, fresh, named_already);
  for (const auto& [shape, axis] : named) {
    const DeclaredType*& type = shape->input->declared;
    std::vector<DeclaredDim> dims(type->dims.begin(), type->dims.end());
    dims[axis] = {DeclaredDim::kName, 0, model.arena.Save(shape->entries[axis]), dims[axis].extra};
    type = WithDeclaredDims(model, *type, dims);
  }
  return renamed;
}

absl::Status PinInputShape(ExprPool& pool, const StatedShape& shape) {
  Fact& fact = shape.input->fact;
  if (!std::exchange(fact.ranked, true)) {
    while (fact.dims.size() < shape.entries.size()) fact.dims.push_back(pool.NewDim());
  }
  fact.ResolveAll();
  absl::Status clash =
      absl::FailedPreconditionError(Cat("it contradicts '", shape.input->name, "', which is ", fact));
  if (shape.entries.size() != fact.dims.size()) return clash;
  for (size_t axis = 0; axis < fact.dims.size(); ++axis) {
    const std::string_view entry = shape.entries[axis];
    if (entry == "?" || entry == "-1" || entry == "None" || IsDimName(entry) ||
        entry == ToString(fact.dims[axis]))
      continue;
    ASSIGN_OR_RETURN(const int64_t size, ParseDimSize(entry));
    if (!pool.AssumeEqual(fact.dims[axis], size)) return clash;
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
