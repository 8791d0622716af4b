// Another program, which reads one request and writes one reply. Ctrl-C does not reach it, and it ends
// with this object.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace onnxfold {

class ChildProcess {
 public:
  // A program whose name has no folder is looked for on PATH. An error's message is its cause alone.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(std::vector<std::string> command);

  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // All of its standard input. A failure shows in the reply.
  void Send(std::string_view request);
  // Waits a moment for more of its standard output, and may bring nothing. Has no value at the end.
  std::optional<std::string> Receive();
  // Returns how it ended, in words.
  std::string Wait();

 private:
  struct State;
  ChildProcess();

  std::unique_ptr<State> state_;
};

}  // namespace onnxfold
