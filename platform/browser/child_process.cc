#include "platform/child_process.h"

namespace onnxfold {

// No object is ever made, so the members below have nothing to do.
absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> /*command*/) {
  return absl::UnimplementedError("a browser starts no program");
}

struct ChildProcess::State {};

ChildProcess::~ChildProcess() = default;

void ChildProcess::Send(std::string_view /*request*/) {}

std::optional<std::string> ChildProcess::Receive() { return std::nullopt; }

std::string ChildProcess::Wait() { return {}; }

}  // namespace onnxfold
