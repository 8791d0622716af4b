#include "plugin/options/option_set.h"

#include <google/protobuf/reflection.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "onnxfold/onnxfold.h"
#include "onnxfold/option_values.h"
#include "onnxfold/options.pb.h"
#include "plugin/options/check.h"
#include "plugin/options/target.h"

namespace onnxfold {
namespace {

// A member of Options, as the message holds it.
template <typename T>
const T& Plain(const T& value) {
  return value;
}
std::string Plain(const std::filesystem::path& path) { return path.string(); }

template <typename T, typename Items>
void AssignItems(std::vector<T>& member, const Items& items) {
  member.assign(items.begin(), items.end());
}
template <typename Items>
void AssignItems(std::vector<std::filesystem::path>& member, const Items& items) {
  member.clear();
  for (const std::string& item : items) member.push_back(PathFromText(item));
}

// Defines kFields, FillMessage and FillStruct.
#include "onnxfold/option_table.inc"
#include "platform/paths.h"

// Empty for an item without one.
std::string KeyOf(const std::string& item, const OptionField& field) {
  const size_t end = item.rfind(field.key_end);
  return std::string(absl::StripAsciiWhitespace(item.substr(0, end == std::string::npos ? 0 : end)));
}

}  // namespace

std::span<const OptionField> OptionFields() { return kFields; }

OptionSet::OptionSet() : message_(std::make_unique<text::Options>()) {}
OptionSet::OptionSet(const Options& options) : OptionSet() { FillMessage(options, *message_); }
OptionSet::OptionSet(OptionSet&&) noexcept = default;
OptionSet& OptionSet::operator=(OptionSet&&) noexcept = default;
OptionSet::~OptionSet() = default;

void OptionSet::CopyTo(Options& options) const { FillStruct(*message_, options); }
void OptionSet::CopyTo(OptionValues& values) const { FillStruct(*message_, values); }

Status OptionSet::SetFromFlag(const OptionField& field, std::string_view text) {
  std::vector<std::string> items = {std::string(text)};
  if (field.placeholder.ends_with(",...")) {
    items = absl::StrSplit(std::string(text), ',');
    if (items.size() > 1 && items.back().empty()) items.pop_back();
  }
  for (const std::string& item : items) {
    const Result<OptionValue> value = field.Parse(item);
    if (!value.ok()) return value.error();
    Set(field, *value);
  }
  return std::monostate();
}

Status OptionSet::Settle() {
  if (!message_->target().empty()) {
    Result<OptionSet> target = LoadTarget(message_->target());
    if (!target.ok()) return target.error();
    message_->clear_target();
    PutOn(*std::move(target));
  }
  return CheckOptions(*message_);
}

void OptionSet::PutOn(OptionSet base) {
  const google::protobuf::Reflection& reflection = *text::Options::GetReflection();
  for (const OptionField& field : kFields) {
    if (field.key_end.empty()) continue;
    const auto* list = text::Options::descriptor()->FindFieldByName(std::string(field.name));
    const auto stated = reflection.GetRepeatedFieldRef<std::string>(*message_, list);
    const auto inherited = reflection.GetRepeatedFieldRef<std::string>(*base.message_, list);
    std::vector<std::string> kept(inherited.begin(), inherited.end());
    for (const std::string& own : stated) {
      std::erase_if(kept, [&](const std::string& item) { return KeyOf(item, field) == KeyOf(own, field); });
    }
    reflection.GetMutableRepeatedFieldRef<std::string>(base.message_.get(), list).CopyFrom(kept);
  }
  base.message_->MergeFrom(*message_);
  message_ = std::move(base.message_);
}

}  // namespace onnxfold
