#include "platform/process.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "absl/strings/str_split.h"
#include "platform/paths.h"

namespace onnxfold {
namespace {

// POSIX has no call that names the running program, so it is found as the shell found it.
const char* started_as = "";

bool IsProgram(const std::filesystem::path& path) {
  std::error_code error;
  return access(path.c_str(), X_OK) == 0 && is_regular_file(path, error);
}

std::filesystem::path OwnProgram() {
  std::filesystem::path name = started_as;
  if (name.has_parent_path()) return name;
  const std::vector<std::string> folders = absl::StrSplit(EnvironmentVariable("PATH").value_or(""), ':');
  for (const std::string& folder : folders) {
    if (IsProgram(folder / name)) return folder / name;
  }
  return {};
}

}  // namespace

std::vector<std::string> ProgramArguments(int argc, char** argv) {
  if (argc == 0) return {};
  started_as = argv[0];
  return {argv + 1, argv + argc};
}

std::optional<std::filesystem::path> FindProgramBeside(std::string_view name) {
  std::error_code error;
  std::filesystem::path program = RealPath(OwnProgram(), error).replace_filename(name);
  if (error || !program.is_absolute() || !IsProgram(program)) return std::nullopt;
  return program;
}

const char* UsualPython() { return "python3"; }

std::optional<std::string> EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

int64_t PhysicalMemoryBytes() { return int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

void PrepareStreams() { std::signal(SIGXFSZ, SIG_IGN); }

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) == 1; }

void WriteText(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace onnxfold
