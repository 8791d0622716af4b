#include <algorithm>
#include <climits>
#include <exception>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "onnx/defs/parser.h"
#include "proto/errors.h"
#include "proto/function_io.h"
#include "proto/read/source.h"

namespace onnxfold {
namespace {

using ONNX_NAMESPACE::FunctionProto;
using ONNX_NAMESPACE::NodeProto;

absl::StatusOr<WrittenFunction> LoadFunction(const FunctionProto& proto, int line, Model& owner) {
  const std::string_view saved = owner.arena.Save(proto.SerializeAsString());
  Source source = {owner, MappedFile::Borrow(saved),
                   [](auto&&...) { return absl::InvalidArgumentError("a rule cannot have external data"); }};
  ASSIGN_OR_RETURN(const Function* function, ReadFunction(source, saved));
  return WrittenFunction{function, owner.arena.Save(proto.doc_string()), line};
}

// ONNX's parser, which also tells where each function and node starts.
class FunctionParser : public ONNX_NAMESPACE::OnnxParser {
 public:
  using OnnxParser::OnnxParser;

  absl::StatusOr<WrittenFunction> Next(Model& owner) {
    const size_t start = pos_;
    const int line = Line();
    FunctionProto proto;
    if (const auto status = Parse(proto); !status.IsOK()) {
      // The lines before the last repeat the position and the text.
      const std::string& message = status.ErrorMessage();
      if (!AtEnd() && !absl::ascii_isprint(Cur()) && !absl::ascii_isspace(Cur())) {
        return BadModel("line ", Line(), ": only ASCII text may stand outside quotes and comments");
      }
      return BadModel("line ", Line(),
                      ": cannot parse it as a function: ", message.substr(message.rfind('\n') + 1));
    }
    NameNodesByLine(start, proto);
    RETURN_IF_ERROR(CheckOrder(proto));
    const absl::StatusOr<WrittenFunction> function = LoadFunction(proto, line, owner);
    return function.ok() ? function : Within(Cat("line ", line), function.status());
  }

  // Positions only grow between calls.
  int Line() {
    const size_t end = AtEnd() ? input_.find_last_not_of(" \t\r\n") + 1 : pos_;
    for (; counted_ < end; ++counted_) line_ += input_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

 private:
  // The body starts at the brace from which as many nodes lead to the function's end.
  void NameNodesByLine(size_t start, FunctionProto& proto) {
    const size_t end = pos_;
    const std::string_view text = input_.substr(start, end - start);
    std::vector<size_t> starts;
    constexpr int kMostTries = 16;
    size_t brace = text.find('{');
    for (int tries = 0; tries < kMostTries && brace != std::string_view::npos; ++tries) {
      FunctionParser body(text.substr(brace + 1));
      for (NodeProto node; body.NextChar() != '}'; node.Clear()) {
        starts.push_back(start + brace + 1 + body.pos_);
        if (!body.Parse(node).IsOK()) break;
      }
      if (body.pos_ + brace + 2 == text.size() && std::ssize(starts) == proto.node_size()) break;
      starts.clear();
      brace = text.find('{', brace + 1);
    }
    for (int i = 0; i < proto.node_size(); ++i) {
      pos_ = starts.empty() ? start : starts[i];
      proto.mutable_node(i)->set_name(Cat(Line()));
    }
    pos_ = end;
  }

  // The reader would find these too, but not their lines.
  static absl::Status CheckOrder(const FunctionProto& proto) {
    absl::flat_hash_set<std::string_view> defined(proto.input().begin(), proto.input().end());
    for (const NodeProto& node : proto.node()) {
      const auto fault = [&](const std::string& value, std::string_view cause) {
        return BadModel("line ", node.name(), ": rule '", proto.name(), "': '", value, "' ", cause);
      };
      for (const std::string& input : node.input()) {
        if (!input.empty() && !defined.contains(input)) return fault(input, "is not defined");
      }
      for (const std::string& output : node.output()) {
        if (!output.empty() && !defined.insert(output).second) return fault(output, "is defined twice");
      }
    }
    return absl::OkStatus();
  }

  size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

absl::StatusOr<std::vector<WrittenFunction>> LoadFunctionsFromText(std::string_view text, Model& owner) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  if (text.find('\0') != std::string_view::npos)
    return BadModel("it is binary or UTF-16, and not UTF-8 text");
  if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos) {
    return BadModel("its lines end with CR alone, and not with LF or CRLF");
  }
  FunctionParser parser(text);
  std::vector<WrittenFunction> functions;
  try {
    while (!parser.EndOfInput()) {
      ASSIGN_OR_RETURN(functions.emplace_back(), parser.Next(owner));
    }
  } catch (const std::exception& error) {
    return BadModel("line ", parser.Line(), ": ", error.what());
  }
  return functions;
}

absl::StatusOr<WrittenFunction> LoadFunctionFromBytes(std::string_view bytes, Model& owner) {
  FunctionProto proto;
  if (bytes.size() > INT_MAX || !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return BadModel("it is not a FunctionProto");
  }
  return LoadFunction(proto, 0, owner);
}

}  // namespace onnxfold
