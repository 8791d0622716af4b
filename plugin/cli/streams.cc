#include "plugin/cli/streams.h"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>

#include "platform/paths.h"

namespace onnxfold::cli {
namespace {

Error SystemFailure(const std::string& what) {
  return {Error::Kind::kIo, what + ": " + std::strerror(errno)};
}

Status ReadStandardInput(std::string& bytes) {
  std::string piece(size_t{1} << 16, '\0');
  while (const size_t count = std::fread(piece.data(), 1, piece.size(), stdin)) {
    if (bytes.size() + count > size_t{INT32_MAX}) {
      return Error{Error::Kind::kBadInput, "standard input holds more than the 2 GB that a model can have"};
    }
    bytes.append(piece, 0, count);
  }
  if (std::ferror(stdin) != 0) return SystemFailure("cannot read standard input");
  return std::monostate();
}

}  // namespace

Result<Simplified> LoadAndSimplify(const std::string& file, const Options& options, std::string& piped) {
  if (file != kStandardStream) return Simplified::FromFile(PathFromText(file), options);
  if (const Status read = ReadStandardInput(piped); !read.ok()) return read.error();
  Result<Simplified> model = Simplified::FromBytes(piped, options);
  if (model.ok()) return model;
  return Error{model.error().kind, "standard input: " + model.error().message};
}

Status WriteStandardOutput(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    return SystemFailure("cannot write to standard output");
  }
  return std::monostate();
}

Status WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  if (file.fail()) return SystemFailure("cannot write " + path.string());
  return std::monostate();
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Result<std::filesystem::path> ScratchFolder::PathFor(std::string_view name) {
  namespace fs = std::filesystem;
  std::error_code error;
  while (folder_.empty() && !error) {
    const fs::path folder =
        fs::temp_directory_path(error) / ("onnxfold-" + std::to_string(std::random_device()()));
    if (error || !fs::create_directory(folder, error)) continue;
    folder_ = folder;
    fs::permissions(folder_, fs::perms::owner_all, error);
  }
  if (error) return Error{Error::Kind::kIo, "cannot make a temporary folder: " + error.message()};
  return folder_ / name;
}

}  // namespace onnxfold::cli
