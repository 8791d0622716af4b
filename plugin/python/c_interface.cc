// The functions that onnxfold/_library.py calls through ctypes. They need no header and no symbol of
// Python's, so that one library serves every version.
#include <chrono>
#include <memory>

#include "plugin/api/boundary.h"
#include "plugin/cli/escape.h"
#include "plugin/python/calls.h"

namespace onnxfold::python {
namespace {

struct Span {
  const char* data;
  size_t size;
};

// Three functions of CPython's stable ABI.
struct Interpreter {
  void* (*save_thread)();
  void (*restore_thread)(void*);
  int (*check_signals)();
};

struct Answer {
  const char* exception = nullptr;  // The name of a class. Then the one text is its message.
  const Span* texts = nullptr;
  size_t count = 0;
};

struct OwnedAnswer : Answer {
  Texts owned;
  std::vector<Span> spans;
};

// Releases the GIL for as long as it lives.
class Absence {
 public:
  explicit Absence(const Interpreter& python) : python_(python), thread_(python.save_thread()) {}
  Absence(const Absence&) = delete;
  Absence& operator=(const Absence&) = delete;
  ~Absence() { python_.restore_thread(thread_); }

  bool interrupted() const { return interrupted_; }

  bool KeepGoing() {
    // Taking the GIL can mean a wait for another thread.
    if (!interrupted_ && Clock::now() - last_check_ >= std::chrono::milliseconds(100)) {
      last_check_ = Clock::now();
      python_.restore_thread(thread_);
      interrupted_ = python_.check_signals() != 0;
      thread_ = python_.save_thread();
    }
    return !interrupted_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Interpreter& python_;
  void* thread_;
  Clock::time_point last_check_ = Clock::now();
  bool interrupted_ = false;
};

const char* ExceptionName(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kBadInput:
      return "InputError";
    case Error::Kind::kIo:
      return "FileError";
    case Error::Kind::kPlugin:
      return "PluginError";
    case Error::Kind::kStrict:
      return "InvalidNodeError";
    case Error::Kind::kUnmet:
      return "UnmetError";
    default:
      return "OnnxfoldError";
  }
}

// Null if memory ran out, or if Python has an exception to raise.
Answer* Respond(const Interpreter& python, Session& session, const char* name, std::span<const Span> spans) {
  std::vector<std::string_view> arguments;
  for (const Span& span : spans) arguments.emplace_back(span.data, span.size);
  Absence absence(python);
  session.keep_going = [&absence] { return absence.KeepGoing(); };
  Result<Texts> reply = WithoutExceptions([&] { return Call(name, session, arguments); });
  if (absence.interrupted() || (!reply.ok() && reply.error().kind == Error::Kind::kOutOfMemory))
    return nullptr;

  auto answer = std::make_unique<OwnedAnswer>();
  if (reply.ok()) {
    answer->owned = *std::move(reply);
  } else {
    answer->exception = ExceptionName(reply.error().kind);
    answer->owned = {cli::EscapeForTerminal(reply.error().message)};
  }
  for (const std::string& text : answer->owned) answer->spans.push_back({text.data(), text.size()});
  answer->texts = answer->spans.data();
  answer->count = answer->spans.size();
  return answer.release();
}

template <typename Make>
void* OrNull(const Make& make) {
  try {
    return make();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): C's names.
extern "C" {

ONNXFOLD_API void* onnxfold_python_open() {
  return OrNull([] { return new Session; });
}

ONNXFOLD_API void onnxfold_python_close(void* session) { delete static_cast<Session*>(session); }

ONNXFOLD_API void* onnxfold_python_call(const void* python, void* session, const char* name,
                                        const void* arguments, size_t count) {
  return OrNull([&] {
    return Respond(*static_cast<const Interpreter*>(python), *static_cast<Session*>(session), name,
                   {static_cast<const Span*>(arguments), count});
  });
}

ONNXFOLD_API void onnxfold_python_free(void* answer) {
  delete static_cast<OwnedAnswer*>(static_cast<Answer*>(answer));
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace onnxfold::python
