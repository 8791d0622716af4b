// The request and the reply are each a list of keys and values, every one ended by a NUL. The other
// side is onnxfold/_verification/server.py.
#include "plugin/cli/verifier.h"

#include <cstdlib>
#include <utility>

#include "absl/strings/str_format.h"
#include "platform/child_process.h"
#include "platform/process.h"

namespace onnxfold::cli {
namespace {

using Verification = Report::Verification;

// Nothing is imported from the current folder, which may be where the model came from.
constexpr char kServerProgram[] = R"(
import os, sys
sys.path = [entry for entry in sys.path if entry]
try:
    from onnxfold._verification.server import serve
except ImportError as error:
    os.write(1, os.fsencode(f"detail\0{sys.executable}: {error}; run: pip install 'onnxfold[verify]'\0"))
else:
    serve()
)";

std::string EncodeRequest(const std::filesystem::path& original, const std::filesystem::path& result,
                          const Options& options, const Report& report, const VerifyOptions& verify) {
  std::string request;
  const auto add = [&request](const char* key, const std::string& value) {
    // A name that holds a NUL is cut there.
    absl::StrAppendFormat(&request, "%s%c%s%c", key, '\0', value.c_str(), '\0');
  };
  add("original", original.string());
  add("result", result.string());
  add("runs", std::to_string(verify.runs));
  if (verify.rtol) add("rtol", absl::StrFormat("%.17g", *verify.rtol));
  if (verify.atol) add("atol", absl::StrFormat("%.17g", *verify.atol));
  if (options.distinct_dims) add("distinct_dims", "");
  for (const std::string& file : verify.inputs) add("inputs", file);
  for (const std::string& array : verify.arrays) add("array", array);
  for (const std::string& library : verify.custom_libraries) add("library", library);
  if (!options.overwrite_input_shapes.empty()) add("overwritten", "");
  const Result<std::string> ports = ToJson({.inputs = report.inputs, .outputs = report.outputs});
  add("ports", ports.ok() ? *ports : "{}");
  add("batch", options.dynamic_batch);
  for (const std::string& range : options.ranges) add("range", range);
  add("fill", verify.fill);
  for (const std::string& shape : verify.shapes) add("shape", shape);
  for (const std::string& dim : options.dims) add("dim", dim);
  for (const std::string& assumption : options.assumptions) add("assume", assumption);
  for (const Report::Touch& touch : report.touched) {
    add("value", touch.value);
    add("rule", touch.rule);
  }
  return request;
}

// Takes the reply in as it arrives.
class ReplyReader {
 public:
  void Read(std::string_view bytes) {
    for (const char c : bytes) {
      if (c != '\0') {
        field_ += c;
      } else if (key_.empty()) {
        key_ = std::exchange(field_, "");
      } else {
        Take(std::exchange(key_, ""), std::exchange(field_, ""));
      }
    }
  }

  Verification verification;
  std::string usage_error;
  int64_t done = 0;
  int64_t total = 0;

 private:
  void Take(const std::string& key, const std::string& value) {
    const double number = std::strtod(value.c_str(), nullptr);
    if (key == "done") done = static_cast<int64_t>(number);
    if (key == "total") total = static_cast<int64_t>(number);
    if (key == "usage_error") usage_error = value;
    if (key == "outcome" && value == "passed") verification.outcome = Verification::Outcome::kPassed;
    if (key == "outcome" && value == "failed") verification.outcome = Verification::Outcome::kFailed;
    if (key == "detail") verification.detail = value;
    if (key == "rtol") verification.rtol = number;
    if (key == "atol") verification.atol = number;
    if (key == "run") verification.runs.push_back(value);
    if (key == "value") verification.first_difference.value = value;
    if (key == "rule") verification.first_difference.rule = value;
    if (key == "abs") output_.max_abs_error = number;
    if (key == "rel") output_.max_rel_error = number;
    if (key == "passed") output_.passed = number != 0;
    if (key == "output") {
      output_.name = value;
      verification.outputs.push_back(output_);
    }
  }

  std::string key_;
  std::string field_;
  Verification::Output output_;
};

std::vector<std::string> ServerCommand(const std::string& python) {
  if (!python.empty()) return {python, "-c", kServerProgram};
  // The wheel has pip write this launcher, which knows the Python that it was installed in.
  if (const auto launcher = FindProgramBeside("onnxfold-verifier")) return {launcher->string()};
  return ServerCommand(UsualPython());
}

}  // namespace

Result<Verification> Verify(const std::filesystem::path& original, const std::filesystem::path& result,
                            const Options& options, const Report& report, const VerifyOptions& verify,
                            const std::function<bool(int64_t done, int64_t total)>& keep_waiting) {
  ReplyReader reply;
  const std::vector<std::string> command = ServerCommand(verify.python);
  const absl::StatusOr<std::unique_ptr<ChildProcess>> started = ChildProcess::Start(command);
  if (!started.ok()) {
    reply.verification.detail =
        absl::StrFormat("cannot start %s: %s; set ONNXFOLD_PYTHON to a Python that has onnxfold[verify]",
                        command[0], started.status().message());
    return reply.verification;
  }
  ChildProcess& server = **started;
  server.Send(EncodeRequest(original, result, options, report, verify));
  while (const std::optional<std::string> bytes = server.Receive()) {
    reply.Read(*bytes);
    if (!keep_waiting(reply.done, reply.total)) return Error{Error::Kind::kCancelled, "interrupted"};
  }
  const std::string ending = server.Wait();
  if (!reply.usage_error.empty()) return Error{Error::Kind::kBadInput, reply.usage_error};
  if (reply.verification.outcome == Verification::Outcome::kNotCompared &&
      reply.verification.detail.empty()) {
    reply.verification.detail = absl::StrFormat("%s ended without an answer (%s)", command[0], ending);
  }
  return reply.verification;
}

Verification DecodeVerification(std::string_view reply) {
  ReplyReader reader;
  reader.Read(reply);
  return reader.verification;
}

}  // namespace onnxfold::cli
