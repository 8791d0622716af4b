// The request and the reply are each a list of keys and values, every one ended by a NUL. The other
// side is onnxfold/_verification/server.py.
#include "plugin/cli/verifier.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"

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
  add("original", original);
  add("result", result);
  add("runs", std::to_string(verify.runs));
  if (verify.rtol) add("rtol", absl::StrFormat("%.17g", *verify.rtol));
  if (verify.atol) add("atol", absl::StrFormat("%.17g", *verify.atol));
  if (options.distinct_dims) add("distinct_dims", "");
  for (const std::string& file : verify.inputs) add("inputs", file);
  for (const std::string& array : verify.arrays) add("array", array);
  for (const std::string& library : verify.custom_libraries) add("library", library);
  if (!options.overwrite_input_shapes.empty()) add("overwritten", "");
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

// A Python process whose standard input and output are one socket.
class Server {
 public:
  explicit Server(std::string python) {
    std::array<int, 2> ends = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      start_error_ = errno;
      return;
    }
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    // A group of its own keeps Ctrl-C from it: that is ours to handle.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    std::string flag = "-c";
    std::string program = kServerProgram;
    const std::array<char*, 4> arguments = {python.data(), flag.data(), program.data(), nullptr};
    start_error_ = posix_spawnp(&process_, python.c_str(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    if (start_error_ == 0 && !ended_) {
      kill(-process_, SIGKILL);
      Wait();
    }
    close(socket_);
  }

  int start_error() const { return start_error_; }

  // A failure shows in the reply.
  void Send(std::string_view request) const {
    while (!request.empty()) {
      const ssize_t sent = send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
      if (sent < 0) break;
      request.remove_prefix(sent);
    }
    shutdown(socket_, SHUT_WR);
  }

  // Waits a moment for more. Returns false at the reply's end.
  bool Receive(ReplyReader& reader) const {
    pollfd waiting = {socket_, POLLIN, 0};
    if (poll(&waiting, 1, 100) <= 0) return true;
    std::array<char, 4096> buffer;
    const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
    if (size > 0) reader.Read({buffer.data(), static_cast<size_t>(size)});
    return size > 0;
  }

  // Returns how it ended, in words.
  std::string Wait() {
    int status = 0;
    waitpid(process_, &status, 0);
    ended_ = true;
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                               : "exit status " + std::to_string(WEXITSTATUS(status));
  }

 private:
  int socket_ = -1;
  pid_t process_ = 0;
  int start_error_ = 0;
  bool ended_ = false;
};

}  // namespace

Result<Verification> Verify(const std::filesystem::path& original, const std::filesystem::path& result,
                            const Options& options, const Report& report, const VerifyOptions& verify,
                            const std::function<bool(int64_t done, int64_t total)>& keep_waiting) {
  ReplyReader reply;
  Server server(verify.python);
  if (server.start_error() != 0) {
    reply.verification.detail =
        absl::StrFormat("cannot start %s: %s; set ONNXFOLD_PYTHON to a Python that has onnxfold[verify]",
                        verify.python, std::strerror(server.start_error()));
    return reply.verification;
  }
  server.Send(EncodeRequest(original, result, options, report, verify));
  while (server.Receive(reply)) {
    if (!keep_waiting(reply.done, reply.total)) return Error{Error::Kind::kCancelled, "interrupted"};
  }
  const std::string ending = server.Wait();
  if (!reply.usage_error.empty()) return Error{Error::Kind::kBadInput, reply.usage_error};
  if (reply.verification.outcome == Verification::Outcome::kNotCompared &&
      reply.verification.detail.empty()) {
    reply.verification.detail = absl::StrFormat("%s ended without an answer (%s)", verify.python, ending);
  }
  return reply.verification;
}

Verification DecodeVerification(std::string_view reply) {
  ReplyReader reader;
  reader.Read(reply);
  return reader.verification;
}

}  // namespace onnxfold::cli
