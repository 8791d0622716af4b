// The extension module onnxfold._native. The package's Python files make the public interface of it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>
#include <memory>
#include <utility>

#include "onnxfold/onnxfold.h"
#include "plugin/cli/command.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/markdown.h"
#include "plugin/cli/onnxsim.h"
#include "plugin/cli/summary.h"
#include "plugin/cli/verifier.h"
#include "plugin/options/option_set.h"

namespace nb = nanobind;

namespace onnxfold {
namespace {

const char* ExceptionName(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kBadInput:
      return "InputError";
    case Error::Kind::kIo:
      return "FileError";
    case Error::Kind::kPlugin:
      return "PluginError";
    case Error::Kind::kStrict:
      return "InvalidNodeError";
    default:
      return "OnnxfoldError";
  }
}

template <typename T>
T Unwrap(Result<T> result) {
  if (result.ok()) return *std::move(result);
  const Error& error = result.error();
  if (error.kind == Error::Kind::kOutOfMemory) throw std::bad_alloc();
  const nb::object type = nb::module_::import_("onnxfold.errors").attr(ExceptionName(error.kind));
  PyErr_SetString(type.ptr(), cli::EscapeForTerminal(error.message).c_str());
  throw nb::python_error();
}

// A model's names need not be UTF-8.
nb::object LenientText(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::bytes BytesOf(const std::string& text) { return nb::bytes(text.data(), text.size()); }

// A Simplified whose long calls release the GIL, and end when Python raises KeyboardInterrupt.
class Run {
 public:
  Run(const std::filesystem::path& input, Options options) {
    options.progress = Heartbeat();
    model_.emplace(WithoutGil([&] { return Simplified::FromFile(input, options); }));
  }

  Run(nb::bytes input, Options options, const std::optional<std::filesystem::path>& data_folder)
      : input_(std::move(input)) {
    options.progress = Heartbeat();
    const std::string_view bytes = ViewOf(input_);
    model_.emplace(
        WithoutGil([&] { return Simplified::FromBytes(bytes, options, data_folder.value_or("")); }));
  }

  Simplified& model() { return *model_; }
  Report& report() { return model_->report(); }

  template <typename Call>
  auto WithoutGil(Call call) -> decltype(*call()) {
    auto result = [&] {
      const nb::gil_scoped_release release;
      return call();
    }();
    if (interruption_) std::rethrow_exception(std::exchange(interruption_, nullptr));
    return Unwrap(std::move(result));
  }

 private:
  using Clock = std::chrono::steady_clock;

  decltype(Options::progress) Heartbeat() {
    return [this](std::string_view, int64_t, int64_t) {
      // Taking the GIL can mean a wait for another thread.
      if (Clock::now() - last_check_ < std::chrono::milliseconds(100)) return true;
      last_check_ = Clock::now();
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0) interruption_ = std::make_exception_ptr(nb::python_error());
      return !interruption_;
    };
  }

  nb::bytes input_;
  Clock::time_point last_check_ = Clock::now();
  std::exception_ptr interruption_;
  std::optional<Simplified> model_;
};

// Throws TypeError for a value of another type than the field's.
OptionValue ValueFor(const OptionField& field, nb::handle value) {
  using Kind = OptionField::Kind;
  bool truth = false;
  int64_t number = 0;
  std::string text;
  std::filesystem::path path;
  if (field.kind == Kind::kSize) return Unwrap(field.Parse(nb::str(value).c_str()));
  if (field.kind == Kind::kSwitch && nb::try_cast(value, truth)) return truth;
  if (field.kind == Kind::kText && nb::try_cast(value, text)) return text;
  if (field.kind == Kind::kPath && nb::try_cast(value, path)) return path.string();
  if (field.kind == Kind::kNumber) {
    if (nb::try_cast(value, number) && -field.greatest <= number && number <= field.greatest) return number;
    if (!field.greatest_word.empty() && nb::try_cast(value, text)) return Unwrap(field.Parse(text));
  }
  throw nb::type_error();
}

void BindOptions(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def_ro("dims", &Options::dims)
      .def_ro("assume", &Options::assumptions)
      .def_ro("distinct_dims", &Options::distinct_dims)
      .def_ro("external_data", &Options::external_data)
      .def_ro("reuse_external_data", &Options::reuse_external_data)
      .def_rw("trace", &Options::trace);
  nb::class_<OptionField>(module, "OptionField")
      .def_ro("repeated", &OptionField::repeated)
      .def_ro("key_end", &OptionField::key_end);
  module.def("find_option_field", FindOptionField, nb::rv_policy::reference);
  nb::class_<OptionSet>(module, "OptionSet")
      .def(nb::init<>())
      .def("set", [](OptionSet& set, const OptionField& field,
                     nb::handle value) { set.Set(field, ValueFor(field, value)); })
      .def("settle", [](OptionSet& set) {
        Unwrap(set.Settle());
        Options options;
        set.CopyTo(options);
        return options;
      });
}

nb::tuple TypeOf(Run& run, std::string_view value) {
  const InferredType type = Unwrap(run.model().TypeOf(value));
  if (!type.shape) return nb::make_tuple(type.element_type, nb::none(), LenientText(type.text));
  nb::list dims;
  for (const InferredType::Dim& dim : *type.shape)
    dims.append(dim.size ? nb::cast(*dim.size) : LenientText(dim.text));
  return nb::make_tuple(type.element_type, nb::tuple(dims), LenientText(type.text));
}

nb::list TakeTouched(Run& run) {
  nb::list touched;
  for (const Report::Touch& touch : std::exchange(run.report().touched, {})) {
    touched.append(nb::make_tuple(LenientText(touch.value), LenientText(touch.rule)));
  }
  return touched;
}

void BindRun(nb::module_& module) {
  using std::filesystem::path;
  nb::class_<Run>(module, "Run")
      .def(nb::init<nb::bytes, Options, const std::optional<path>&>(), nb::arg("model"), nb::arg("options"),
           nb::arg("data_folder").none())
      .def(nb::init<const path&, Options>(), nb::arg("model"), nb::arg("options"))
      .def("to_bytes",
           [](Run& run) { return BytesOf(run.WithoutGil([&] { return run.model().ToBytes(); })); })
      .def("stage",
           [](Run& run, const path& output) { run.WithoutGil([&] { return run.model().Stage(output); }); })
      .def("preview", [](Run& run) { return run.WithoutGil([&] { return run.model().Preview(); }); })
      .def("commit", [](Run& run) { run.WithoutGil([&] { return run.model().Commit(); }); })
      .def("discard", [](Run& run) { run.model().Discard(); })
      .def("type_of", TypeOf)
      .def("take_touched", TakeTouched)
      .def("set_verification",
           [](Run& run, const nb::bytes& reply) {
             run.report().verification = cli::DecodeVerification(ViewOf(reply));
           })
      .def("json", [](Run& run) { return Unwrap(ToJson(run.report())); })
      .def("table", [](Run& run) { return cli::OpTable(run.report(), false); })
      .def("markdown",
           [](Run& run, const path& title) { return cli::ToMarkdown(run.report(), title.native()); });
}

int RunCommand(const std::vector<nb::bytes>& arguments, const std::filesystem::path& python) {
  std::vector<std::string> texts;
  for (const nb::bytes& argument : arguments) texts.emplace_back(ViewOf(argument));
  return cli::RunCommand(texts, python);
}

}  // namespace
}  // namespace onnxfold

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace onnxfold;
  BindOptions(module);
  BindRun(module);
  module.def("version", Version);
  module.def("run_command", RunCommand);
  module.def("parse_size", [](std::string_view text) { return Unwrap(ParseSize(text)); });
  module.def("escape", [](const nb::bytes& text) { return cli::EscapeForTerminal(ViewOf(text)); });
  module.def("steps_to_skip", [](bool fuse_bn, bool constant_folding, bool shape_inference,
                                 std::vector<std::string> skipped, std::vector<std::string> extra) {
    std::vector<std::string> warnings;
    std::vector<std::string> steps = Unwrap(cli::StepsToSkip(
        {fuse_bn, constant_folding, shape_inference, std::move(skipped), std::move(extra)}, warnings));
    return std::pair(std::move(steps), std::move(warnings));
  });
}
