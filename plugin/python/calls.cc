#include "plugin/python/calls.h"

#include <array>
#include <utility>

#include "platform/paths.h"
#include "plugin/cli/command.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/html.h"
#include "plugin/cli/interface_summary.h"
#include "plugin/cli/markdown.h"
#include "plugin/cli/onnxsim.h"
#include "plugin/cli/summary.h"
#include "plugin/cli/verifier.h"

namespace onnxfold::python {
namespace {

using Reply = Result<Texts>;

// A truth value is empty or not, and a list is its length followed by its items.
std::string Truth(bool value) { return value ? "1" : ""; }

void AddList(Texts& texts, const Texts& list) {
  texts.push_back(std::to_string(list.size()));
  texts.insert(texts.end(), list.begin(), list.end());
}

Texts TakeList(Arguments& arguments) {
  const Arguments list = arguments.subspan(1, std::stoul(std::string(arguments[0])));
  arguments = arguments.subspan(1 + list.size());
  return {list.begin(), list.end()};
}

Texts One(std::string text) {
  Texts texts;
  texts.push_back(std::move(text));
  return texts;
}

template <typename T>
Reply ReplyWith(Result<T> result) {
  if (!result.ok()) return result.error();
  if constexpr (std::is_same_v<T, std::monostate>) {
    return Texts();
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    return One(result->string());
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return One(std::to_string(*result));
  } else {
    return One(*std::move(result));
  }
}

Reply DescribeField(Session& /*session*/, Arguments in) {
  constexpr std::array kKinds = {"switch", "number", "size", "text", "path"};
  const OptionField* field = FindOptionField(in[0]);
  if (field == nullptr) return Texts();
  return Texts{kKinds.at(static_cast<size_t>(field->kind)), Truth(field->repeated),
               std::string(field->key_end), std::to_string(field->greatest),
               std::string(field->greatest_word)};
}

// From a value of the field's own type.
Reply SetOption(Session& session, Arguments in) {
  const OptionField& field = *FindOptionField(in[0]);
  OptionValue value = std::string(in[1]);
  if (field.kind == OptionField::Kind::kSwitch) value = !in[1].empty();
  if (field.kind == OptionField::Kind::kNumber) value = int64_t{std::stoll(std::string(in[1]))};
  session.stated.Set(field, value);
  return Texts();
}

Reply ParseOption(Session& session, Arguments in) {
  const OptionField& field = *FindOptionField(in[0]);
  const Result<OptionValue> value = field.Parse(in[1]);
  if (!value.ok()) return value.error();
  session.stated.Set(field, *value);
  return Texts();
}

Reply SettleOptions(Session& session, Arguments /*in*/) {
  if (const Status settled = session.stated.Settle(); !settled.ok()) return settled.error();
  Options& options = session.options;
  session.stated.CopyTo(options);
  options.progress = [&session](std::string_view, int64_t, int64_t) { return session.keep_going(); };
  Texts reply = {Truth(options.distinct_dims), Truth(options.external_data),
                 Truth(options.reuse_external_data)};
  AddList(reply, options.dims);
  AddList(reply, options.assumptions);
  AddList(reply, options.ranges);
  reply.push_back(options.dynamic_batch);
  return reply;
}

// Takes the texts of rules, their serialised functions, and the addresses of plugins' descriptors.
Reply Extend(Session& session, Arguments in) {
  session.options.rule_texts = TakeList(in);
  session.options.rule_functions = TakeList(in);
  for (const std::string& address : TakeList(in)) {
    const auto number = static_cast<uintptr_t>(std::stoull(address));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    session.options.linked_plugins.push_back(reinterpret_cast<const OnnxfoldPlugin*>(number));
  }
  return Texts();
}

Reply GiveVerdicts(Session& session, Arguments /*in*/) {
  constexpr std::array kOutcomes = {"HOLDS", "REFUTED", "NOT_CHECKED"};
  const Result<std::vector<RuleVerdict>> verdicts = CheckRules(session.options);
  if (!verdicts.ok()) return verdicts.error();
  Texts reply;
  for (const RuleVerdict& verdict : *verdicts) {
    AddList(reply, {verdict.rule, verdict.source, kOutcomes.at(static_cast<size_t>(verdict.outcome)),
                    std::to_string(verdict.instances), verdict.detail});
  }
  return reply;
}

// From a path, or from bytes and a folder.
Result<Simplified> SimplifySource(Arguments in, const Options& options) {
  return in.size() == 1 ? Simplified::FromFile(PathFromText(in[0]), options)
                        : Simplified::FromBytes(in[0], options, PathFromText(in[1]));
}

// Takes whether to trace and to record edits, and then a source.
Reply Simplify(Session& session, Arguments in) {
  session.options.trace = !in[0].empty();
  session.options.record_edits = !in[1].empty();
  Result<Simplified> model = SimplifySource(in.subspan(2), session.options);
  if (!model.ok()) return model.error();
  session.model.emplace(*std::move(model));
  return Texts();
}

Reply CompareWith(Session& session, Arguments in) {
  const Result<Simplified> other = SimplifySource(in, session.options);
  Result<Report> both =
      other.ok() ? CompareInspected(session.model->report(), other->report()) : other.error();
  if (!both.ok()) return both.error();
  session.model->report() = *std::move(both);
  return Texts();
}

Reply Table(Session& session, Arguments /*in*/) {
  const Report& report = session.model->report();
  return One(report.inspected.empty() ? cli::RunSummary(report, false) : cli::InspectionText(report, false));
}

Reply Discard(Session& session, Arguments /*in*/) {
  session.model->Discard();
  return Texts();
}

Reply TypeOf(Session& session, Arguments in) {
  const Result<InferredType> type = session.model->TypeOf(in[0]);
  if (!type.ok()) return type.error();
  Texts reply = {std::to_string(type->element_type), type->text, Truth(type->shape.has_value())};
  for (const InferredType::Dim& dim : type->shape.value_or(std::vector<InferredType::Dim>())) {
    reply.insert(reply.end(), {dim.size ? std::to_string(*dim.size) : "", dim.text});
  }
  return reply;
}

Reply TakeTouched(Session& session, Arguments /*in*/) {
  Texts reply;
  for (const Report::Touch& touch : std::exchange(session.model->report().touched, {})) {
    reply.insert(reply.end(), {touch.value, touch.rule});
  }
  return reply;
}

Reply SetVerification(Session& session, Arguments in) {
  session.model->report().verification = cli::DecodeVerification(in[0]);
  return Texts();
}

Reply RunCommand(Session& /*session*/, Arguments in) {
  return One(std::to_string(cli::RunCommand({in.begin() + 1, in.end()}, std::string(in[0]))));
}

Reply StepsToSkip(Session& /*session*/, Arguments in) {
  cli::OnnxsimOptions onnxsim = {!in[0].empty(), !in[1].empty(), !in[2].empty()};
  in = in.subspan(3);
  onnxsim.skipped_optimizers = TakeList(in);
  onnxsim.extra_optimizers = TakeList(in);
  Texts warnings;
  const Result<Texts> steps = cli::StepsToSkip(onnxsim, warnings);
  if (!steps.ok()) return steps.error();
  Texts reply;
  AddList(reply, *steps);
  AddList(reply, warnings);
  return reply;
}

struct NamedCall {
  std::string_view name;
  Reply (*run)(Session&, Arguments);
};

constexpr auto kCalls = std::to_array<NamedCall>({
    {"describe_field", DescribeField},
    {"set_option", SetOption},
    {"parse_option", ParseOption},
    {"settle_options", SettleOptions},
    {"extend", Extend},
    {"check_rules", GiveVerdicts},
    {"simplify", Simplify},
    {"compare_with", CompareWith},
    {"to_bytes", [](Session& s, Arguments) { return ReplyWith(s.model->ToBytes()); }},
    {"stage", [](Session& s, Arguments in) { return ReplyWith(s.model->Stage(PathFromText(in[0]))); }},
    {"preview", [](Session& s, Arguments) { return ReplyWith(s.model->Preview()); }},
    {"commit", [](Session& s, Arguments) { return ReplyWith(s.model->Commit()); }},
    {"discard", Discard},
    {"type_of", TypeOf},
    {"take_touched", TakeTouched},
    {"set_verification", SetVerification},
    {"json", [](Session& s, Arguments) { return ReplyWith(ToJson(s.model->report())); }},
    {"html", [](Session& s, Arguments in) -> Reply { return One(cli::ToHtml(s.model->report(), in[0])); }},
    {"table", Table},
    {"markdown",
     [](Session& s, Arguments in) -> Reply {
       return One(cli::ToMarkdown(s.model->report(), std::string(in[0])));
     }},
    {"version", [](Session&, Arguments) -> Reply { return One(std::string(Version())); }},
    {"run_command", RunCommand},
    {"parse_size", [](Session&, Arguments in) { return ReplyWith(ParseSize(in[0])); }},
    {"escape", [](Session&, Arguments in) -> Reply { return One(cli::EscapeForTerminal(in[0])); }},
    {"steps_to_skip", StepsToSkip},
});

}  // namespace

Result<Texts> Call(std::string_view name, Session& session, Arguments arguments) {
  for (const NamedCall& call : kCalls) {
    if (call.name == name) return call.run(session, arguments);
  }
  return Error{Error::Kind::kInternal, "the library has no call " + std::string(name)};
}

}  // namespace onnxfold::python
