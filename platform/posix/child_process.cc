#include "platform/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

// NOLINTNEXTLINE(readability-redundant-declaration): POSIX leaves it to the program to declare.
extern "C" char** environ;

namespace onnxfold {

struct ChildProcess::State {
  int socket = -1;  // Its standard input and output.
  pid_t running = 0;
};

ChildProcess::ChildProcess() : state_(std::make_unique<State>()) {}

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> command) {
  std::unique_ptr<ChildProcess> child(new ChildProcess);
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();

  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return absl::UnknownError(std::strerror(errno));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  child->state_->socket = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  // A group of its own keeps Ctrl-C from it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int error = posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return absl::UnknownError(std::strerror(error));
  child->state_->running = process;
  return child;
}

ChildProcess::~ChildProcess() {
  if (state_->running != 0) {
    kill(-state_->running, SIGKILL);
    waitpid(state_->running, nullptr, 0);
  }
  if (state_->socket >= 0) close(state_->socket);
}

void ChildProcess::Send(std::string_view request) {
  while (!request.empty()) {
    const ssize_t sent = send(state_->socket, request.data(), request.size(), MSG_NOSIGNAL);
    if (sent < 0) break;
    request.remove_prefix(sent);
  }
  shutdown(state_->socket, SHUT_WR);
}

std::optional<std::string> ChildProcess::Receive() {
  pollfd waiting = {state_->socket, POLLIN, 0};
  if (poll(&waiting, 1, 100) <= 0) return "";
  std::array<char, 4096> buffer;
  const ssize_t size = recv(state_->socket, buffer.data(), buffer.size(), 0);
  if (size <= 0) return std::nullopt;
  return std::string(buffer.data(), size);
}

std::string ChildProcess::Wait() {
  int status = 0;
  waitpid(std::exchange(state_->running, 0), &status, 0);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace onnxfold
