#include "plugin/options/target.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "ir/text.h"

namespace onnxfold {

Result<OptionSet> LoadTarget(const std::string& target) {
  constexpr std::streamsize kLargestFile = 1 << 20;
  std::ifstream file(std::filesystem::path(target), std::ios::binary);
  std::string text(kLargestFile + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return Error{Error::Kind::kIo, Cat("cannot read the target ", target, ": ", std::strerror(errno))};
  }
  if (file.gcount() > kLargestFile) {
    return Error{Error::Kind::kBadInput, Cat(target, ": a target file has at most 1 MiB")};
  }
  text.resize(file.gcount());
  return OptionSet::FromText(text, target);
}

}  // namespace onnxfold
