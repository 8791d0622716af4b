#include "ir/verify.h"

#include <gmock/gmock.h>

namespace onnxfold {
namespace {

// y = Cos(Sin(x)).
class VerifyIrTest : public testing::Test {
 protected:
  VerifyIrTest() {
    model_.opsets = {{.version = 17}};
    Value* x = model_.NewValue(model_.graph, "x");
    x->role = ValueRole::kInput;
    model_.graph->inputs = {x};
    first_ = Append("Sin", x, "s");
    second_ = Append("Cos", first_->output(), "y");
    model_.graph->AddOutput({"y"}, second_->output());
  }

  Node* Append(std::string_view op, Value* input, std::string_view name) {
    Node* node = model_.NewNode(model_.Op(*model_.graph, op));
    node->SetInput(0, input);
    node->SetOutput(0, model_.NewValue(model_.graph, name));
    model_.graph->Append(node);
    return node;
  }

  void ExpectFault(const std::string& text) {
    EXPECT_THAT(std::string(VerifyIr(model_).message()), testing::HasSubstr(text));
  }

  Model model_;
  Node* first_;
  Node* second_;
};

TEST_F(VerifyIrTest, TakesASoundGraph) { EXPECT_TRUE(VerifyIr(model_).ok()); }

TEST_F(VerifyIrTest, FindsACycle) {
  first_->SetInput(0, second_->output());
  ExpectFault("'y' is read where it is not defined");
}

TEST_F(VerifyIrTest, FindsALostUse) {
  first_->output()->uses.clear();
  ExpectFault("'s' does not list exactly the nodes that read it");
}

TEST_F(VerifyIrTest, FindsADraft) {
  second_->draft = true;
  ExpectFault("was never committed");
}

TEST_F(VerifyIrTest, FindsAConstantOfAnotherShape) {
  first_->output()->fact.constant = Tensor::Vector(Ints{1, 2});
  ExpectFault("'s' has a constant of another type or shape");
}

}  // namespace
}  // namespace onnxfold
