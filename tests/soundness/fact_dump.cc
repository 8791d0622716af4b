// Prints what is inferred about each value of a model's main graph, with no rewrite made, for audit.py.
// A line is a JSON list: ["expr", id, kind, constant, [[coefficient, operand]...], least, most, text] or
// ["value", name in hex, fact]. An operand is a number, a list that holds an id, or null for Unknown.
#include <array>
#include <iostream>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "kernels/ranges/range.h"
#include "passes/pipeline/pipeline.h"
#include "proto/model_io.h"

namespace onnxfold {
namespace {

std::string Hex(std::string_view text) {
  return Cat("\"", absl::BytesToHexString({text.data(), text.size()}), "\"");
}

class FactPrinter {
 public:
  void Print(const Value* value) {
    if (value == nullptr || !value->fact.is_tensor() || value->name.empty()) return;
    Fact fact = value->fact;
    fact.ResolveAll();
    const std::string fields =
        Cat(R"({"type":)", static_cast<int>(fact.dtype), R"(,"dims":)",
            fact.ranked ? List(fact.dims) : "null", R"(,"elements":)", List(fact.elements),
            R"(,"denominator":)", fact.denominator, R"(,"formula":)", Operand(fact.formula), R"(,"numbers":)",
            Numbers(fact.splat ? fact.splat : fact.constant), R"(,"range":)", Bounds(RangeOf(fact)), "}");
    std::cout << Cat(R"(["value",)", Hex(value->name), ",", fields, "]\n");
  }

 private:
  std::string Operand(Expr e) {
    const ExprNode* node = e.node();
    if (node == nullptr) return e.known() ? Cat(e.value()) : "null";
    if (printed_.insert(node).second) {
      std::string terms;
      for (const Term& term : node->terms) {
        terms += Cat(terms.empty() ? "[" : ",[", term.coefficient, ",", Operand(term.factor), "]");
      }
      std::cout << Cat(R"(["expr",)", node->id, ",", static_cast<int>(node->kind), ",", node->constant, ",[",
                       terms, "],", RangeOf(e).lo, ",", RangeOf(e).hi, ",", Hex(ToString(e)), "]\n");
    }
    return Cat("[", node->id, "]");
  }

  std::string List(const Exprs& list) {
    std::string text;
    for (const Expr e : list) text += Cat(text.empty() ? "" : ",", Operand(e));
    return Cat("[", text, "]");
  }

  // The least, the greatest, and 1 if it may be NaN, as doubles.
  static std::string Bounds(const ValueRange& range) {
    const std::array numbers = {range.least, range.greatest, range.may_be_nan ? 1.0 : 0.0};
    return Hex({reinterpret_cast<const char*>(numbers.data()), sizeof(numbers)});
  }

  // As doubles.
  static std::string Numbers(const Tensor& tensor) {
    if (!tensor || tensor.count() > kMaxElements ||
        !(IsFloat(tensor.dtype()) || IsIntegerOrBool(tensor.dtype()))) {
      return "null";
    }
    std::string bytes(tensor.count() * sizeof(double), '\0');
    ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, bytes.data(), tensor.count());
    return Hex(bytes);
  }

  absl::flat_hash_set<const ExprNode*> printed_;
};

absl::Status DumpFacts(const char* path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, LoadModel(path));
  Pipeline pipeline = Pipeline::Standard();
  pipeline.rules.clear();
  std::erase_if(pipeline.passes,
                [](const Pass& pass) { return !pass.required || pass.stage == Stage::kFinish; });
  RETURN_IF_ERROR(pipeline.Run(*model, {}, MakeSchemas(*model).get()).status());
  FactPrinter printer;
  for (const Value* input : model->graph->inputs) printer.Print(input);
  for (const Node* node = model->graph->first(); !node->is_sink(); node = node->next()) {
    for (const Value* output : node->outputs()) printer.Print(output);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace onnxfold

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? onnxfold::DumpFacts(argv[1]) : absl::InvalidArgumentError("usage: fact_dump MODEL");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 2;
}
