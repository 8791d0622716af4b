#include "passes/patterns/form_index.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {
namespace {

constexpr int kLongestPath = 6;

// A collision only costs an attempt.
uint64_t Extended(uint64_t path, uint64_t step) {
  return std::rotl((path ^ step) * 0x9E3779B97F4A7C15U, 29) + 1;
}

uint64_t Extended(uint64_t path, std::string_view text) {
  for (const char letter : text) path = path * 131 + static_cast<unsigned char>(letter);
  return Extended(path, text.size());
}

uint64_t WithNumber(uint64_t path, double number) { return Extended(path, std::bit_cast<uint64_t>(number)); }

std::optional<uint64_t> WithAttribute(uint64_t path, const Attribute& attribute) {
  // An axis has two spellings, and the others may be left out.
  if (!attribute.reference.empty() || attribute.name == "axis") return std::nullopt;
  path = Extended(path, attribute.name);
  if (attribute.type == AttributeType::kFloat) return WithNumber(path, attribute.f);
  if (attribute.type == AttributeType::kInt) return Extended(path, static_cast<uint64_t>(attribute.i));
  if (attribute.type == AttributeType::kString) return Extended(path, attribute.s);
  if (attribute.name != "perm") return std::nullopt;
  for (const int64_t axis : attribute.ints) path = Extended(path, static_cast<uint64_t>(axis));
  return path;
}

// An exporter's Identity nodes are still there when nodes are reserved.
const Node* ProducerPastIdentities(const Value* value) {
  const Node* node = value != nullptr ? value->producer : nullptr;
  for (int i = 0; i < kLongestPath && node != nullptr && node->Is("Identity") && node->input(0) != nullptr;
       ++i) {
    node = node->input(0)->producer;
  }
  return node;
}

// Whether ops alone allow the term at `value`. If so, the nodes are appended.
bool Outline(const Form& form, const Term& term, const Value* value, int& steps,
             std::vector<const Node*>& nodes) {
  if (term.kind == TermKind::kInput || IsLiteral(form, term)) return true;
  if (--steps < 0) return false;
  const auto fits = [&](int operand, const Value* actual) {
    return operand == kOmitted || Outline(form, form.terms[operand], actual, steps, nodes);
  };
  if (term.kind != TermKind::kOp) {
    return std::ranges::any_of(term.operands, [&](int operand) { return fits(operand, value); });
  }
  const Node* node = ProducerPastIdentities(value);
  if (node == nullptr || node->op->name != term.op) return false;
  const size_t before = nodes.size();
  for (const bool swapped : {false, true}) {
    bool all = !swapped || term.operands.size() == 2;
    for (size_t i = 0; all && i < term.operands.size(); ++i)
      all = fits(term.operands[i], node->input(swapped ? 1 - i : i));
    if (all) {
      nodes.push_back(node);
      return true;
    }
    nodes.resize(before);
  }
  return false;
}

}  // namespace

FormIndex::FormIndex(std::vector<Forms> rules, size_t first) : rules_(std::move(rules)), first_(first) {
  std::vector<std::pair<size_t, std::vector<uint64_t>>> patterns;
  absl::flat_hash_map<uint64_t, int> counts;
  for (size_t i = 0; i < rules_.size(); ++i) {
    for (const Form& form : rules_[i]) {
      ForEachAlternative(form, form.root, [&](const Term& root) {
        std::vector<uint64_t>& marks = patterns.emplace_back(first + i, 0).second;
        CollectMarks(form, root, 0, 0, marks);
        entries_[marks[0]].rooted.push_back(first + i);
        for (const uint64_t mark : marks) ++counts[mark];
      });
    }
  }
  for (const auto& [rule, marks] : patterns) {
    // Of equally rare ones the last, which is further from the root.
    const auto rarest = std::ranges::min_element(marks.rbegin(), marks.rend(), {},
                                                 [&](uint64_t mark) { return counts[mark]; });
    entries_[*rarest].rules.push_back(rule);
  }
}

void FormIndex::CollectMarks(const Form& form, const Term& term, uint64_t path, int depth,
                             std::vector<uint64_t>& marks) {
  path = Extended(path, term.op);
  marks.push_back(path);
  entries_.try_emplace(path);
  for (size_t i = 0; i < term.operands.size(); ++i) {
    if (term.operands[i] == kOmitted || depth == kLongestPath) continue;
    const Term& operand = form.terms[term.operands[i]];
    if (operand.kind == TermKind::kOp) CollectMarks(form, operand, path, depth + 1, marks);
    if (operand.kind != TermKind::kConstant || !operand.attributes[0].reference.empty()) continue;
    const Tensor literal = TensorOf(operand.attributes[0]);
    if (literal.count() != 1 || BitWidth(literal.dtype()) < 8 || MovedOperandAt(term, i) != nullptr) continue;
    const double number = ReadReals(literal)[0];
    if (!(std::abs(number) < 0x1p53)) continue;
    entries_[path].has_constants = true;
    marks.push_back(WithNumber(path, number));
  }
  if (term.attributes.empty()) return;
  const std::unique_ptr<const Signature> signature = FindSignature(term.domain, term.op, term.version);
  for (const Attribute& attribute : term.attributes) {
    const std::optional<uint64_t> mark = WithAttribute(path, attribute);
    if (!mark || (signature != nullptr && IsDefault(*signature, attribute))) continue;
    entries_[path].has_attributes = true;
    marks.push_back(*mark);
  }
}

const FormIndex::Entry* FormIndex::Look(uint64_t mark, std::vector<size_t>& rules) const {
  const auto found = entries_.find(mark);
  if (found == entries_.end()) return nullptr;
  rules.insert(rules.end(), found->second.rules.begin(), found->second.rules.end());
  return &found->second;
}

void FormIndex::Walk(const Node& node, uint64_t path, std::vector<size_t>& rules) const {
  path = Extended(path, node.op->name);
  const Entry* entry = Look(path, rules);
  if (entry == nullptr) return;
  for (const Attribute& attribute : entry->has_attributes ? node.attributes : std::span<const Attribute>()) {
    if (const std::optional<uint64_t> mark = WithAttribute(path, attribute)) Look(*mark, rules);
  }
  const Value* previous = nullptr;
  for (const Value* input : node.inputs()) {
    if (input == nullptr || input == std::exchange(previous, input)) continue;
    if (const Node* producer = ProducerPastIdentities(input)) Walk(*producer, path, rules);
    if (!entry->has_constants) continue;
    if (const std::optional<double> number = UniformNumber(input)) Look(WithNumber(path, *number), rules);
  }
}

void FormIndex::Find(const Node& node, bool by_root_alone, std::vector<size_t>& rules) const {
  rules.clear();
  if (!by_root_alone) {
    Walk(node, 0, rules);
  } else if (const auto found = entries_.find(Extended(0, node.op->name)); found != entries_.end()) {
    rules = found->second.rooted;
  }
  std::ranges::sort(rules);
  rules.erase(std::unique(rules.begin(), rules.end()), rules.end());
}

void FormIndex::FindInnerNodes(const Node& root, std::vector<const Node*>& inner) const {
  std::vector<size_t> candidates;
  Find(root, false, candidates);
  for (const size_t rule : candidates) {
    for (const Form& form : rules_[rule - first_]) {
      int steps = 1 << 10;
      if (!form.lowers && Outline(form, form.terms[form.root], root.output(), steps, inner)) inner.pop_back();
    }
  }
}

}  // namespace onnxfold::patterns
