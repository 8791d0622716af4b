#include "onnxfold/onnxfold.h"

#include <utility>

#include "ir/size.h"
#include "ir/text.h"
#include "plugin/api/boundary.h"
#include "plugin/api/setup.h"

namespace onnxfold {
inline namespace api {

Result<Report> SimplifyFile(const std::filesystem::path& input, const std::filesystem::path& output,
                            const Options& options) {
  return WithoutExceptions([&]() -> Result<Report> {
    Result<Simplified> model = Simplified::FromFile(input, options);
    if (!model.ok()) return model.error();
    if (const Status saved = model->Save(output); !saved.ok()) return saved.error();
    return std::move(model->report());
  });
}

Result<Report> SimplifyBytes(std::string_view input, std::string& output, const Options& options) {
  return WithoutExceptions([&]() -> Result<Report> {
    Result<Simplified> model = Simplified::FromBytes(input, options);
    if (!model.ok()) return model.error();
    Result<std::string> bytes = model->ToBytes();
    if (!bytes.ok()) return bytes.error();
    output = *std::move(bytes);
    return std::move(model->report());
  });
}

Result<std::vector<StepInfo>> ListSteps(const Options& options) {
  return WithoutExceptions([&]() -> Result<std::vector<StepInfo>> {
    const auto setup = RunSetup::For(options);
    if (!setup.ok()) return setup.error();
    std::vector<StepInfo> steps;
    for (const Stage stage : {Stage::kPrepare, Stage::kSimplify, Stage::kConvert, Stage::kFinish}) {
      for (const Pass& pass : (*setup)->pipeline.passes) {
        if (pass.stage != stage) continue;
        steps.push_back({StepInfo::Kind::kPass, Cat(pass.name), Cat(pass.summary), pass.required});
      }
    }
    for (const Rule& rule : (*setup)->pipeline.rules) {
      if (std::ranges::count(steps, rule.name, &StepInfo::name) > 0) continue;
      steps.push_back({StepInfo::Kind::kRule, Cat(rule.name), Cat(rule.summary), false,
                       rule.numerics != Numerics::kExact});
    }
    for (const std::string& name : (*setup)->plugin_names) {
      steps.push_back({StepInfo::Kind::kPlugin, name, "All of this plugin's ops, rules and passes"});
    }
    return steps;
  });
}

Result<int64_t> AlignedSize(int32_t element_type, const std::vector<int64_t>& shape, int64_t align,
                            int64_t padding) {
  return WithoutExceptions([&]() -> Result<int64_t> {
    const DType type = DTypeFromCode(element_type);
    if (type == DType::kUndefined) {
      return Error{Error::Kind::kBadInput, Cat("no element type has the code ", element_type)};
    }
    const absl::StatusOr<int64_t> bytes = TensorBytes(type, shape, {align, padding});
    if (!bytes.ok()) return RunError(bytes.status());
    return *bytes;
  });
}

std::string_view Version() { return ONNXFOLD_VERSION; }

}  // namespace api
}  // namespace onnxfold
