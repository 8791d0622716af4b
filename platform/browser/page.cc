#include "platform/browser/page.h"

#include <emscripten.h>

namespace onnxfold {

void TellPageOfProgress(std::string_view step, int64_t done, int64_t total) {
  const double share = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
  EM_ASM({ Module["onProgress"](UTF8ToString($0, $1), $2); }, step.data(), step.size(), share);
}

}  // namespace onnxfold
