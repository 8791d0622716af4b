#include <cmath>

#include "onnxfold/plugin_cpp.h"
#include "text_model.h"

namespace onnxfold {
namespace {

using plugin::Editor;
using plugin::Node;
using plugin::OpCall;
using plugin::Plugin;

class LinkedPluginTest : public TextModelTest {
 protected:
  Result<Simplified> Run(const std::string& graph, Options options = {}) const {
    options.linked_plugins = {plugin_.descriptor()};
    return Simplify(graph, options);
  }

  testing::AssertionResult EditFails(const std::function<void(const Editor&, const Node&)>& edit,
                                     const std::string& words) const {
    Plugin faulty("faulty");
    faulty.AddRule("edit", "", "Cos", {}, edit);
    return Fails(Simplify("g (float[n,2] x) => (float[n,2] y) { a = Sin(x)  b = Cos(a)  y = Tan(b) }",
                          {.linked_plugins = {faulty.descriptor()}}),
                 Error::Kind::kPlugin, words);
  }

  testing::AssertionResult OpFails(const std::function<void(const OpCall&, const plugin::Value&)>& define,
                                   const std::string& words) const {
    Plugin faulty("faulty");
    faulty.AddOp("acme", "Op", {}, [&](const OpCall& c, const Node& node) {
      return define(c, *node.inputs[0]), ONNXFOLD_DONE;
    });
    return Fails(Simplify("g () => (float[?] y) <float[2] x = {1, 2}> { y = acme.Op(x) }",
                          {.linked_plugins = {faulty.descriptor()}}),
                 Error::Kind::kPlugin, words);
  }

  Plugin plugin_{"mine"};
};

TEST_F(LinkedPluginTest, WhatAnOpRequiresBecomesAFact) {
  plugin_.AddOp("acme", "Pair", {.required_inputs = 2}, [](const OpCall& c, const Node& node) {
    const auto left = c.Dims(*node.inputs[0]);
    c.Require(Eq(left[0], c.Dims(*node.inputs[1])[0]), "the lengths must agree");
    return c.SetShape(0, ONNXFOLD_FLOAT, {left[0] * 2 + 1});
  });
  const auto model = Run("g (float[n] a, float[4] b) => (float[?] y) { y = acme.Pair(a, b) }");
  ASSERT_TRUE(Succeeds(model));
  EXPECT_EQ(model->TypeOf("y")->text, "float[9]");
  EXPECT_TRUE(
      Fails(Run("g (float[3] a, float[4] b) => (float[?] y) { y = acme.Pair(a, b) }", {.strict = true}),
            Error::Kind::kStrict, "the lengths must agree"));
}

TEST_F(LinkedPluginTest, FlagsKeepAnOpFromFolding) {
  const auto root = [](const OpCall& c, const Node& node) -> plugin::Outcome {
    c.SetShape(0, ONNXFOLD_FLOAT, {});
    if (c.Evaluate(1)) *c.Write<double>(0) = std::cbrt(c.Read<double>(*node.inputs[0])[0]);
    return ONNXFOLD_DONE;
  };
  plugin_.AddOp("acme", "Root", {.flags = ONNXFOLD_ROUNDS}, root);
  plugin_.AddOp("acme", "Noise", {.flags = ONNXFOLD_RANDOM}, root);
  const char* graph = R"(g () => (float y) <float x = {8}> {
    a = acme.Root(x)  b = acme.Noise(x)  c = acme.Noise(x)  y = Sum(a, b, c) })";
  const auto folded = Run(graph);
  const auto exact = Run(graph, {.exact = true});
  ASSERT_TRUE(Succeeds(folded) && Succeeds(exact));
  EXPECT_EQ(CountAfter(folded->report(), "acme::Root"), 0);
  EXPECT_EQ(CountAfter(folded->report(), "acme::Noise"), 2);
  EXPECT_EQ(CountAfter(exact->report(), "acme::Root"), 1);
}

TEST_F(LinkedPluginTest, ARuleSeesItsNeighboursButNoKeptNode) {
  plugin_.AddRule("log-of-exp", "", "Log", {}, [](const Editor& editor, const Node& log) {
    const Node* exp = editor.Producer(log.inputs[0]);
    if (!plugin::Is(exp, "Exp") || editor.UseCount(exp->outputs[0]) != 1) return;
    EXPECT_TRUE(plugin::Is(editor.User(exp->outputs[0], 0), "Log"));
    editor.Replace(log.outputs[0], exp->inputs[0]);
  });
  const char* graph = "g (float[n] x) => (float[n] y) { a = Exp(x)  b = Log(a)  y = Sin(b) }";
  const auto model = Run(graph, {.trace = true});
  ASSERT_TRUE(Succeeds(model));
  EXPECT_EQ(model->report().after.nodes, 1);
  ASSERT_EQ(model->report().touched.size(), 1);
  EXPECT_EQ(model->report().touched[0].value + " " + model->report().touched[0].rule, "b log-of-exp");
  EXPECT_EQ(Run(graph, {.keep_ops = {"Exp"}})->report().after.nodes, 3);
  EXPECT_EQ(Run(graph, {.skip = {"log-of-exp"}})->report().after.nodes, 3);
  EXPECT_EQ(Run(graph, {.skip = {"mine"}})->report().after.nodes, 3);
}

TEST_F(LinkedPluginTest, NamedPassesRunInTheOrderGivenWithinTheirStage) {
  std::string order;
  const auto add = [&](const char* name, int32_t stage) {
    plugin_.AddPass(name, stage, {}, [&order, name](const Editor&) { order += name; });
  };
  add("a", ONNXFOLD_STAGE_FINISH);
  add("b", ONNXFOLD_STAGE_FINISH);
  add("c", ONNXFOLD_STAGE_SIMPLIFY);
  add("d", ONNXFOLD_STAGE_PREPARE);
  const char* graph = "g (float[n] x) => (float[n] y) { y = Sin(x) }";
  ASSERT_TRUE(Succeeds(Run(graph)));
  EXPECT_EQ(std::exchange(order, ""), "dcab");
  ASSERT_TRUE(Succeeds(Run(graph, {.passes = {{"b", "a", "d"}}})));
  EXPECT_EQ(order, "dba");
  EXPECT_TRUE(Fails(Run(graph, {.passes = std::vector<std::string>{"e"}}), Error::Kind::kBadInput, "'e'"));

  const auto steps = ListSteps({.linked_plugins = {plugin_.descriptor()}});
  ASSERT_TRUE(Succeeds(steps));
  for (const char* name : {"a", "fold-constants", "mine", "dialects"}) {
    EXPECT_THAT(*steps, testing::Contains(testing::Field(&StepInfo::name, name)));
  }
}

TEST_F(LinkedPluginTest, ARuleThatNeverSettlesIsStopped) {
  plugin_.AddRule("again", "", "Sin", {}, [](const Editor& editor, const Node& sin) {
    editor.Replace(sin.outputs[0], editor.Emit(sin, "Sin", {editor.Emit(sin, "Identity", {sin.inputs[0]})}));
  });
  const auto model = Run("g (float[n] x) => (float[n] y) { y = Sin(x) }");
  ASSERT_TRUE(Succeeds(model));
  EXPECT_THAT(model->report().warnings, testing::Contains(testing::HasSubstr("limit of work")));
}

TEST_F(LinkedPluginTest, AnInvalidEditEndsTheRun) {
  const auto replaces_by = [](const char* op, const Editor::Attributes& attributes = {}) {
    return [=](const Editor& e, const Node& n) {
      e.Replace(n.outputs[0], e.Emit(n, op, {n.inputs[0]}, attributes));
    };
  };
  const int64_t integer = ONNXFOLD_INT64;
  const int64_t axes[] = {0};
  EXPECT_TRUE(EditFails(replaces_by("Cast", {plugin::IntAttribute("to", integer)}), "with int64[n,2]"));
  EXPECT_TRUE(EditFails(replaces_by("ReduceMax"), "with float[1,1]"));
  EXPECT_TRUE(EditFails(replaces_by("Add"), "the new Add node is invalid"));
  EXPECT_TRUE(EditFails(replaces_by("NoSuchOp"), "opset 17 has no NoSuchOp"));
  EXPECT_TRUE(EditFails(replaces_by("Gelu"), "opset 17 has no Gelu"));
  EXPECT_TRUE(EditFails(replaces_by("Unsqueeze", {plugin::IntsAttribute("axes", axes)}), "Unsqueeze"));
  EXPECT_TRUE(EditFails(replaces_by("Relu", {plugin::IntsAttribute("axes", axes)}), "opset 17 has no Relu"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.EmitNode(n, "other", "Op", {}, {}, 1); }, "'other'"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.Emit(n, "Neg", {n.outputs[0]}); }, "not yet computed"));
  EXPECT_TRUE(
      EditFails([](auto& e, auto& n) { e.Replace(n.inputs[0], n.outputs[0]); }, "before each of its uses"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.Replace(e.Producer(n.inputs[0])->inputs[0], n.inputs[0]); },
                        "'x' is not the result of a node"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.Replace(n.outputs[0], nullptr); }, "did not hand out"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.Constant(n, ONNXFOLD_FLOAT, {-1}, nullptr); }, "negative"));
  EXPECT_TRUE(EditFails([](auto& e, auto& n) { e.template Read<float>(*n.inputs[0]); }, "not constant"));
  EXPECT_TRUE(EditFails([](auto&, auto&) { throw std::runtime_error("oops"); },
                        "Cos node 'b': plugin 'faulty', rule 'edit': oops"));
}

TEST_F(LinkedPluginTest, ContentsMustFitTheShape) {
  const auto shaped = [](const OpCall& c, int64_t length) { c.SetShape(0, ONNXFOLD_FLOAT, {length}); };
  const int64_t one = 1;
  const int64_t two = 2;
  EXPECT_TRUE(OpFails([&](auto& c, auto& x) { c.SetView(0, x); }, "before its shape"));
  EXPECT_TRUE(
      OpFails([&](auto& c, auto& x) { shaped(c, 3), c.SetView(0, x); }, "as the contents of float[3]"));
  EXPECT_TRUE(
      OpFails([&](auto& c, auto& x) { shaped(c, 2), c.SetView(0, x), shaped(c, 3); }, "after giving"));
  EXPECT_TRUE(
      OpFails([&](auto& c, auto& x) { shaped(c, 2), c.SetSlice(0, x, &one, &one, &two); }, "leaves axis 0"));
  EXPECT_TRUE(OpFails([&](auto& c, auto&) { shaped(c, 1), c.SetElements(0, {7}); }, "integers"));
  EXPECT_TRUE(OpFails([&](auto& c, auto&) { shaped(c, 2), c.template Write<float>(0); }, "evaluate"));
  EXPECT_TRUE(OpFails([&](auto& c, auto&) { c.SetShape(0, 999, {}); }, "999"));
}

TEST_F(LinkedPluginTest, ElementsThatWouldWrapAreNotBelieved) {
  plugin_.AddOp("acme", "Length", {}, [](const OpCall& c, const Node& node) {
    c.SetShape(0, ONNXFOLD_UINT8, {});
    return c.SetElements(0, c.Dims(*node.inputs[0]));
  });
  EXPECT_EQ(Run("g (float[255] x) => (uint8 y) { y = acme.Length(x) }")->report().after.nodes, 0);
  EXPECT_EQ(Run("g (float[256] x) => (uint8 y) { y = acme.Length(x) }")->report().after.nodes, 1);
}

}  // namespace
}  // namespace onnxfold
