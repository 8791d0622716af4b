#include "platform/process.h"

#include <fcntl.h>
#include <io.h>

#include "platform/windows/system.h"

// The C runtime's parser of the command line, which no header declares.
extern "C" int __wgetmainargs(int* count, wchar_t*** arguments, wchar_t*** environment, int expand_wildcards,
                              int* new_mode);

namespace onnxfold {
namespace {

HANDLE HandleOfStream(std::FILE* stream) { return windows::HandleOf(_get_osfhandle(_fileno(stream))); }

}  // namespace

// What `main` got is in the ANSI code page. Wildcards are expanded here, since no shell has done so.
std::vector<std::string> ProgramArguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  int new_mode = 0;
  wchar_t** wide = nullptr;
  wchar_t** environment = nullptr;
  __wgetmainargs(&count, &wide, &environment, 1, &new_mode);
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(windows::Narrow(wide[i]));
  return arguments;
}

std::optional<std::filesystem::path> FindProgramBeside(std::string_view name) {
  std::wstring own(UNICODE_STRING_MAX_CHARS, L'\0');
  own.resize(GetModuleFileNameW(nullptr, own.data(), own.size()));
  std::filesystem::path program = std::filesystem::path(own).replace_filename(name).concat(".exe");
  std::error_code error;
  if (own.empty() || !is_regular_file(program, error)) return std::nullopt;
  return program;
}

const char* UsualPython() { return "python"; }

std::optional<std::string> EnvironmentVariable(const char* name) {
  const wchar_t* value = _wgetenv(windows::Widen(name).c_str());
  if (value == nullptr) return std::nullopt;
  return windows::Narrow(value);
}

int64_t PhysicalMemoryBytes() {
  MEMORYSTATUSEX memory = {.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&memory);
  return static_cast<int64_t>(memory.ullTotalPhys);
}

void PrepareStreams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
}

bool IsTerminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(HandleOfStream(stream), &mode) &&
         SetConsoleMode(HandleOfStream(stream),
                        mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void WriteText(std::FILE* stream, std::string_view text) {
  // A console would read bytes in its own code page.
  if (DWORD unused = 0; GetConsoleMode(HandleOfStream(stream), &unused)) {
    const std::wstring wide = windows::Widen(text);
    WriteConsoleW(HandleOfStream(stream), wide.data(), wide.size(), &unused, nullptr);
    return;
  }
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace onnxfold
