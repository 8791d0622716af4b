// Builds one form from its two functions.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/text.h"
#include "ir/written_function.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

inline constexpr std::string_view kRuleDomain = "rule";

// A fault of the function, or of one of its nodes.
absl::Status FaultIn(const WrittenFunction& written, const Node* node, std::string_view cause);

class FormBuilder {
 public:
  FormBuilder(const WrittenFunction& pattern, const WrittenFunction& replacement, Arena& arena)
      : pattern_(pattern), replacement_(replacement), arena_(arena) {}

  // Fills in the terms and the lists of them.
  absl::Status Build(Form& form);

 private:
  template <typename... Parts>
  absl::Status Fault(const Parts&... parts) const {
    return FaultIn(*side_, node_, Cat(parts...));
  }
  bool in_pattern() const { return side_ == &pattern_; }

  int Add(Term term, std::span<const int> operands = {}, std::span<const Attribute> attributes = {});
  absl::StatusOr<std::vector<int>> AddSide(const WrittenFunction& side);
  absl::StatusOr<Attribute> Literal(const Tensor& tensor) const;
  void TypeReferences(Node& node);
  absl::StatusOr<Attribute> Compiled(const Attribute& attribute);
  absl::Status AddNode(const Node& node);
  absl::Status AddOp(const Node& node, std::vector<int> operands, std::vector<Attribute> attributes);
  absl::Status CheckAgainstSchema(const Node& node);
  absl::Status FindRoot(Form& form);

  // In conditions.cc.
  absl::Status AddDeclaredType(const Value& value);
  absl::Status AddRuleNode(const Node& node, std::span<const int> operands);
  absl::StatusOr<std::vector<Attribute>> TypeList(const Node& node);
  absl::StatusOr<std::vector<Attribute>> Bounds(const Node& node) const;

  const WrittenFunction& pattern_;
  const WrittenFunction& replacement_;
  Arena& arena_;
  const WrittenFunction* side_ = nullptr;
  Node* node_ = nullptr;

  std::vector<Term> terms_;
  std::vector<Node*> sources_;  // By term.
  std::vector<int> conditions_;
  absl::flat_hash_map<const Value*, int> term_of_;
  absl::flat_hash_map<std::string_view, int> term_named_;  // In the side at hand.
  absl::flat_hash_map<std::string_view, AttributeType> bound_;
};

}  // namespace onnxfold::patterns
