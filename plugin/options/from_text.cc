// Reads options in protobuf's text format.
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/reflection.h>
#include <google/protobuf/text_format.h>

#include "ir/text.h"
#include "onnxfold/options.pb.h"
#include "platform/paths.h"
#include "plugin/options/option_set.h"

namespace onnxfold {
namespace {

namespace pb = google::protobuf;

class FirstTextError : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view what) override {
#else
  void AddError(int line, int column, const std::string& what) override {
#endif
    if (text.empty()) text = Cat(":", line + 1, ":", column + 1, ": ", what);
  }

  std::string text;
};

std::string NamesForTargets() {
  std::string names;
  for (const OptionField& field : OptionFields()) {
    if (field.in_targets) names += Cat(names.empty() ? "" : ", ", field.name);
  }
  return names;
}

void StartPathsFrom(const std::filesystem::path& folder, const pb::FieldDescriptor* field,
                    text::Options& message) {
  const pb::Reflection& reflection = *text::Options::GetReflection();
  if (!field->is_repeated()) {
    reflection.SetString(&message, field,
                         (folder / PathFromText(reflection.GetString(message, field))).string());
    return;
  }
  const auto paths = reflection.GetMutableRepeatedFieldRef<std::string>(&message, field);
  for (int i = 0; i < paths.size(); ++i) paths.Set(i, (folder / PathFromText(paths.Get(i))).string());
}

}  // namespace

Result<OptionSet> OptionSet::FromText(std::string_view text, const std::filesystem::path& origin) {
  const auto refusal = [&](const std::string& why) {
    return Error{Error::Kind::kBadInput, origin.string() + why};
  };
  if (text.find('\0') != std::string_view::npos)
    return refusal(": it is UTF-16 or not text; save it as UTF-8");
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // Protobuf ends a comment only at a line feed.
  std::string lines(text);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] == '\r' && lines[i + 1] != '\n') lines[i] = '\n';
  }

  OptionSet options;
  FirstTextError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (!parser.ParseFromString(lines, options.message_.get())) {
    const bool is_unknown = error.text.find("no field named") != std::string::npos;
    return refusal(is_unknown ? Cat(error.text, " The options are ", NamesForTargets()) : error.text);
  }
  std::vector<const pb::FieldDescriptor*> stated;
  text::Options::GetReflection()->ListFields(*options.message_, &stated);
  for (const pb::FieldDescriptor* descriptor : stated) {
    const OptionField& field = *FindOptionField(descriptor->name());
    if (!field.in_targets) return refusal(Cat(": a target cannot set ", field.name, "; use ", field.flags));
    if (field.kind == OptionField::Kind::kPath) {
      StartPathsFrom(origin.parent_path(), descriptor, *options.message_);
    }
  }
  return options;
}

}  // namespace onnxfold
