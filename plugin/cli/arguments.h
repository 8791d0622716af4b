// What a command line asks for.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/onnxfold.h"
#include "plugin/cli/verifier.h"

namespace onnxfold::cli {

enum class ReportForm { kJson, kMarkdown, kHtml };

ReportForm FormOfReport(const std::string& path);

struct Request {
  enum class Action { kSimplify, kCheck, kCheckRules, kInspect, kListPasses, kPrint };

  Action action = Action::kSimplify;
  std::vector<std::string> files;  // IN and perhaps OUT, or the models to check or inspect.
  std::string text;                // To print: the help or the version.
  Options options;
  bool verify = false;
  VerifyOptions verify_options;
  std::vector<std::string> reports;
  bool quiet = false;
  bool pipes_output = false;  // Standard output carries a model or a report.
  std::vector<std::string> warnings;
};

Result<Request> ParseArguments(const std::vector<std::string>& arguments);

}  // namespace onnxfold::cli
