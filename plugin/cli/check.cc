#include "plugin/cli/check.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/match.h"
#include "platform/paths.h"
#include "plugin/cli/streams.h"

namespace onnxfold::cli {
namespace {

Status AddModelsUnder(const std::string& folder, std::vector<std::string>& files) {
  namespace fs = std::filesystem;
  std::vector<std::string> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(PathFromText(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    std::error_code broken_link;
    if (name.starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (absl::EndsWithIgnoreCase(name, ".onnx") && !entry->is_directory(broken_link)) {
      found.push_back(entry->path().string());
    }
  }
  if (error) return Error{Error::Kind::kIo, "cannot list all of " + folder + ": " + error.message()};
  if (found.empty()) return Error{Error::Kind::kBadInput, "the folder " + folder + " holds no .onnx file"};
  std::ranges::sort(found);
  files.insert(files.end(), found.begin(), found.end());
  return std::monostate();
}

CheckedModel CheckModel(const std::string& file, const Options& options) {
  std::string piped;
  const Result<Simplified> model = LoadAndSimplify(file, options, piped);
  if (!model.ok()) return {.file = file, .error = model.error()};
  return {.file = file, .report = model->report()};
}

}  // namespace

Result<std::vector<std::string>> FindModels(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code missing;
    if (path == kStandardStream || !std::filesystem::is_directory(PathFromText(path), missing)) {
      files.push_back(path);
    } else if (const Status added = AddModelsUnder(path, files); !added.ok()) {
      return added.error();
    }
  }
  return files;
}

std::vector<CheckedModel> CheckModels(const std::vector<std::string>& files, Options options,
                                      const std::function<void(const CheckedModel&)>& show) {
  const size_t cores =
      options.threads > 0 ? options.threads : std::max(1U, std::thread::hardware_concurrency());
  const size_t workers = std::min(cores, files.size());
  options.threads = static_cast<int>(cores / workers);
  const auto progress = files.size() > 1 ? std::exchange(options.progress, nullptr) : nullptr;

  std::vector<CheckedModel> models(files.size());
  std::vector<std::atomic<bool>> is_done(files.size());
  std::atomic<size_t> next = 0;
  const auto check_next = [&] {
    const size_t index = next++;
    if (index >= files.size()) return false;
    models[index] = CheckModel(files[index], options);
    is_done[index] = true;
    return true;
  };
  size_t shown = 0;
  const auto show_done = [&] {
    while (shown < files.size() && is_done[shown]) show(models[shown++]);
    if (progress) progress("check", static_cast<int64_t>(shown), std::ssize(files));
  };

  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < workers) {
      others.emplace_back([&] {
        while (check_next()) {
        }
      });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that there are do it all.
  }
  while (check_next()) show_done();
  for (std::thread& other : others) other.join();
  show_done();
  return models;
}

}  // namespace onnxfold::cli
