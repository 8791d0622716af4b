#include "plugin/options/target.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

struct BuiltInTarget {
  std::string_view name;
  std::string_view text;
};

// CMake lists the files of targets/ here.
constexpr BuiltInTarget kBuiltInTargets[] = {
#include "onnxfold/targets.inc"
#include "platform/paths.h"
};

}  // namespace

std::string ListTargets() {
  std::string list;
  for (const BuiltInTarget& target : kBuiltInTargets) {
    list += Cat(list.empty() ? "" : "\n", target.name, "\n");
    const std::vector<std::string> lines = absl::StrSplit(std::string(target.text), '\n', absl::SkipEmpty());
    for (const std::string& line : lines) list += Cat("  ", line, "\n");
  }
  return list;
}

Result<OptionSet> LoadTarget(const std::string& target) {
  std::string names;
  for (const BuiltInTarget& built_in : kBuiltInTargets) {
    if (built_in.name == target) return OptionSet::FromText(built_in.text, target);
    names += Cat(names.empty() ? "" : ", ", built_in.name);
  }
  constexpr std::streamsize kLargestFile = 1 << 20;
  const std::filesystem::path path = PathFromText(target);
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return Error{Error::Kind::kIo, Cat("cannot read the target ", target, ": ", std::strerror(errno),
                                       " (built in: ", names, ")")};
  }
  if (file.gcount() > kLargestFile) {
    return Error{Error::Kind::kBadInput, Cat(target, ": a target file has at most 1 MiB")};
  }
  text.resize(file.gcount());
  return OptionSet::FromText(text, path);
}

}  // namespace onnxfold
