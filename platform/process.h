// This process and its surroundings. Text is UTF-8 on Windows, and elsewhere whatever bytes the system gives.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxfold {

// Takes what `main` got, and returns the arguments that follow the program's name.
std::vector<std::string> ProgramArguments(int argc, char** argv);
// The program of that name in the folder of the one that called ProgramArguments.
std::optional<std::filesystem::path> FindProgramBeside(std::string_view name);
// The name that starts Python 3 here.
const char* UsualPython();

std::optional<std::string> EnvironmentVariable(const char* name);
int64_t PhysicalMemoryBytes();

// For a command: the standard streams carry bytes as they are, and a limit on file size is an error to
// report, like a full disk.
void PrepareStreams();
// If it is one, it understands ANSI's escape sequences from now on.
bool IsTerminal(std::FILE* stream);
// Writes and flushes.
void WriteText(std::FILE* stream, std::string_view text);

}  // namespace onnxfold
