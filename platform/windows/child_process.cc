#include "platform/child_process.h"

#include "absl/strings/str_format.h"
#include "platform/process.h"
#include "platform/windows/system.h"

namespace onnxfold {
namespace {

// As the C runtime takes a command line apart: backslashes are doubled only before a quote.
std::string Quoted(std::string_view argument) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + "\" ";
}

// CreateProcess would look in the current folder too, which may be where the model came from.
std::wstring FindOnPath(const std::string& program) {
  const std::wstring folders = windows::Widen(EnvironmentVariable("PATH").value_or(""));
  std::wstring found(UNICODE_STRING_MAX_CHARS, L'\0');
  found.resize(SearchPathW(folders.c_str(), windows::Widen(program).c_str(), L".exe", found.size(),
                           found.data(), nullptr));
  return found;
}

bool MakePipe(windows::Handle& read_end, windows::Handle& write_end) {
  HANDLE read = nullptr;
  HANDLE write = nullptr;
  if (!CreatePipe(&read, &write, nullptr, 1 << 16)) return false;
  read_end.reset(read);
  write_end.reset(write);
  return true;
}

}  // namespace

struct ChildProcess::State {
  windows::Handle input;
  windows::Handle output;
  windows::Handle process;
  windows::Handle job;  // Closing it ends the process, and those that it has started.
};

ChildProcess::ChildProcess() : state_(std::make_unique<State>()) {}

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(std::vector<std::string> command) {
  const auto failure = [] { return absl::UnknownError(windows::Describe(GetLastError())); };
  std::unique_ptr<ChildProcess> child(new ChildProcess);
  State& state = *child->state_;
  std::wstring line;
  for (const std::string& argument : command) line += windows::Widen(Quoted(argument));
  const std::wstring program = FindOnPath(command[0]);
  if (program.empty()) return absl::UnknownError(windows::Describe(ERROR_FILE_NOT_FOUND));

  windows::Handle its_input;
  windows::Handle its_output;
  if (!MakePipe(its_input, state.input) || !MakePipe(state.output, its_output)) return failure();
  STARTUPINFOW start = {.cb = sizeof(STARTUPINFOW),
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = its_input.get(),
                        .hStdOutput = its_output.get(),
                        .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  for (HANDLE handle : {start.hStdInput, start.hStdOutput, start.hStdError}) {
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  // A group of its own keeps Ctrl-C from it.
  PROCESS_INFORMATION started;
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                      CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED, nullptr, nullptr, &start, &started)) {
    return failure();
  }
  state.process.reset(started.hProcess);
  const windows::Handle thread(started.hThread);
  state.job.reset(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(state.job.get(), JobObjectExtendedLimitInformation, &limits, sizeof(limits));
  AssignProcessToJobObject(state.job.get(), started.hProcess);
  ResumeThread(thread.get());
  return child;
}

ChildProcess::~ChildProcess() {
  if (state_->process == nullptr) return;
  // The files that it has open can be removed only once it is gone.
  TerminateJobObject(state_->job.get(), 1);
  TerminateProcess(state_->process.get(), 1);
  WaitForSingleObject(state_->process.get(), INFINITE);
}

void ChildProcess::Send(std::string_view request) {
  DWORD written = 0;
  WriteFile(state_->input.get(), request.data(), request.size(), &written, nullptr);
  state_->input.reset();
}

std::optional<std::string> ChildProcess::Receive() {
  DWORD size = 0;
  if (!PeekNamedPipe(state_->output.get(), nullptr, 0, nullptr, &size, nullptr)) return std::nullopt;
  if (size == 0) {
    // An unnamed pipe cannot be waited for.
    Sleep(20);
    return "";
  }
  std::string bytes(size, '\0');
  if (!ReadFile(state_->output.get(), bytes.data(), size, &size, nullptr)) return std::nullopt;
  return bytes.substr(0, size);
}

std::string ChildProcess::Wait() {
  DWORD status = 0;
  WaitForSingleObject(state_->process.get(), INFINITE);
  GetExitCodeProcess(state_->process.get(), &status);
  return status < 256 ? absl::StrFormat("exit status %d", status)
                      : absl::StrFormat("exit status %#x", status);
}

}  // namespace onnxfold
