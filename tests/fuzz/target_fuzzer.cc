// Feeds arbitrary text to the reader of target files. What it accepts must survive the way through the C++
// struct.
#include <cstdlib>

#include "onnxfold/option_values.h"
#include "plugin/options/option_set.h"
#include "tests/fuzz/fuzz_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxfold;
  Result<OptionSet> stated = OptionSet::FromText(AsText(data, size), "folder/target");
  const Status settled = stated.ok() ? stated->Settle() : stated.error();
  if (!settled.ok()) {
    if (settled.error().kind != Error::Kind::kBadInput || settled.error().message.empty()) std::abort();
    return 0;
  }
  Options options;
  stated->CopyTo(options);
  if (!options.plugins.empty() || !options.target.empty()) std::abort();
  OptionValues direct;
  OptionValues by_way_of_struct;
  stated->CopyTo(direct);
  OptionSet(options).CopyTo(by_way_of_struct);
  if (direct != by_way_of_struct) std::abort();
  return 0;
}
