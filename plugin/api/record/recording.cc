#include "plugin/api/record/recording.h"

#include <map>
#include <memory>
#include <utility>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "plugin/api/record/describe.h"
#include "proto/fields.h"
#include "proto/wire.h"

namespace onnxfold {
namespace {

using PortTypes = std::vector<std::pair<std::string_view, std::string>>;

// One model's side of the table. A port that the other model lacks gets a row of its own.
void EnterPorts(const PortTypes& types, std::string Drawing::Port::*side, std::vector<Drawing::Port>& ports) {
  absl::flat_hash_map<std::string, size_t> rows;
  for (size_t i = 0; i < ports.size(); ++i) rows.try_emplace(ports[i].name, i);
  for (const auto& [name, type] : types) {
    const auto [row, is_new] = rows.try_emplace(std::string(name), ports.size());
    if (is_new) ports.push_back({row->first});
    ports[row->second].*side = type.empty() ? "?" : type;
  }
}

// The original's types are those that its file states, and the result's those that are proven.
void EnterInterface(const Graph& graph, bool is_result, Drawing& drawing) {
  const auto type = [&](const Value& value, const DeclaredType* declared) {
    return is_result ? TypeText(value.fact, declared) : DeclaredText(declared);
  };
  PortTypes inputs;
  PortTypes outputs;
  for (const Value* input : graph.inputs) {
    if (input->role == ValueRole::kInput) inputs.emplace_back(input->name, type(*input, input->declared));
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value* value = graph.output_values()[i];
    if (value != nullptr)
      outputs.emplace_back(graph.outputs[i].name, type(*value, graph.outputs[i].declared));
  }
  const auto side = is_result ? &Drawing::Port::after : &Drawing::Port::before;
  EnterPorts(inputs, side, drawing.inputs);
  EnterPorts(outputs, side, drawing.outputs);
}

// Each with the names that --dim has for its dynamic dims.
void WriteDeclaredInputs(const Graph& graph, JsonWriter& json) {
  for (const Value* input : graph.inputs) {
    if (input->role != ValueRole::kInput || input->declared == nullptr) continue;
    json.Object([&] {
      json.Key("name").Text(input->name);
      json.Key("type").Text(DeclaredText(input->declared));
      json.Key("dims").Array([&] {
        for (size_t axis = 0; axis < input->declared->dims.size(); ++axis) {
          const DeclaredDim& dim = input->declared->dims[axis];
          if (dim.form == DeclaredDim::kNumber && dim.number >= 0) continue;
          json.Text(dim.name.empty() || dim.name == "?" ? Cat(input->name, ".", axis) : Cat(dim.name));
        }
      });
    });
  }
}

void WriteSummaries(const Pipeline& pipeline, const std::vector<Journal::Entry>& entries, JsonWriter& json) {
  std::map<std::string_view, std::string_view> summaries;
  for (const Journal::Entry& entry : entries) summaries.try_emplace(entry.rule);
  const auto take = [&](const auto& steps) {
    for (const auto& step : steps) {
      const auto used = summaries.find(step.name);
      if (used != summaries.end() && used->second.empty()) used->second = step.summary;
    }
  };
  take(pipeline.rules);
  take(pipeline.passes);
  json.Objects(summaries, [&](const auto& step) {
    json.Key("name").Text(step.first);
    json.Key("summary").Text(step.second);
  });
}

}  // namespace

Recording::Recording(const Model& model, Settings& settings)
    : model_(model), settings_(settings), journal_(model), before_(model, journal_) {
  settings.journal = &journal_;
  settings.explain = true;
  declared_inputs_.Array([&] { WriteDeclaredInputs(*model.graph, declared_inputs_); });
  EnterInterface(*model.graph, false, drawing_);
  drawing_.opset_before = model.graph->OpsetVersion();
  drawing_.doc = Shortened(TextField(model.extra, fields::model::kDocString));
}

Report::Edit::Node Recording::Identify(int id, const Snapshot& after) const {
  const Journal::KnownNode& known = journal_.nodes()[id];
  const Snapshot* holder = known.is_original ? &before_ : (known.is_gone ? nullptr : &after);
  return {id, Cat(holder != nullptr ? holder->NameOfNode(id) : known.name), FullOpName(*known.op)};
}

void Recording::WriteEdits(const std::vector<Journal::Entry>& entries, const Snapshot& after,
                           JsonWriter& json) const {
  json.Key("edits").Objects(entries, [&](const Journal::Entry& entry) {
    json.Key("rule").Text(entry.rule);
    json.Key("removed").Numbers(entry.removed);
    json.Key("added").Numbers(entry.added);
    json.Key("changed").Numbers(entry.changed);
    if (entry.rounds) json.Key("rounds").Bool(true);
    if (entry.gives_constant) json.Key("constant").Bool(true);
    if (entry.heir != Journal::kNone) json.Key("heir").Number(entry.heir);
  });
  std::vector<Report::Edit::Node> interim;
  for (int id = 0; id < std::ssize(journal_.nodes()); ++id) {
    const Journal::KnownNode& known = journal_.nodes()[id];
    if (known.is_gone && !known.is_original) interim.push_back(Identify(id, after));
  }
  json.Key("interim").Objects(interim, [&](const Report::Edit::Node& node) {
    json.Key("id").Number(node.id);
    json.Key("op").Text(node.op);
    json.Key("name").Text(node.name);
  });
}

// The log knows some nodes only by their names.
void Recording::WriteReasons(const RunLog& log, JsonWriter& json) const {
  const auto say = [&](const Node* node, std::string_view text, std::string_view hint = {}) {
    json.Object([&] {
      json.Key("node").Number(journal_.IdOf(node));
      json.Key("text").Text(text);
      json.Key("hint").Text(hint);
    });
  };
  absl::flat_hash_map<std::string_view, const Node*> by_name;
  for (const Journal::KnownNode& known : journal_.nodes()) {
    if (known.is_gone) continue;
    const Node& node = *known.node;
    by_name.try_emplace(NameOf(node), &node);
    if (node.pinned) {
      say(&node, "It is protected, so no rule may touch it.");
    } else if (!node.valid && !node.invalid && !node.stale && node.op->function == nullptr) {
      say(&node, "What it computes is not known, so no rule may touch it.");
    }
  }
  for (const DeclinedEdit& edit : log.declined) {
    say(edit.root,
        Cat("`", edit.rule, "` fits, but the check `", edit.check, "` declined: ", edit.detail, "."));
  }
  for (const Leftover& group : log.leftovers) {
    for (const std::string& name : group.nodes)
      say(by_name[name], Cat("It stays because ", group.reason, "."), group.hint);
  }
  for (const Diagnostic& diagnostic : log.diagnostics)
    say(by_name[diagnostic.node], Cat("It is invalid: ", diagnostic));
}

void Recording::Finish(const Pipeline& pipeline, const RunLog& log, Report& report) {
  const Snapshot after(model_, journal_);
  const std::vector<Journal::Entry> entries = journal_.Entries();
  const auto identify = [&](const std::vector<int>& ids) {
    std::vector<Report::Edit::Node> nodes;
    nodes.reserve(ids.size());
    for (const int id : ids) nodes.push_back(Identify(id, after));
    return nodes;
  };
  for (const Journal::Entry& entry : entries) {
    report.edits.push_back({Cat(entry.rule), entry.rounds, identify(entry.removed), identify(entry.added),
                            identify(entry.changed)});
  }

  JsonWriter json;
  json.Object([&] {
    before_.Write(json.Key("before"));
    after.Write(json.Key("after"));
    json.Key("inputs").Raw(declared_inputs_.text());
    WriteEdits(entries, after, json);
    WriteSummaries(pipeline, entries, json.Key("rules"));
    json.Key("reasons").Array([&] { WriteReasons(log, json); });
  });
  drawing_.json = std::move(json).Take();
  drawing_.opset_after = model_.graph->OpsetVersion();
  EnterInterface(*model_.graph, true, drawing_);
  report.drawing = std::make_shared<const Drawing>(std::move(drawing_));
}

}  // namespace onnxfold
