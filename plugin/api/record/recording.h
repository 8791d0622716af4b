// Follows one run, for Report::edits and for the graphs of the HTML report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxfold/report.h"
#include "passes/pipeline/pipeline.h"
#include "passes/record/journal.h"
#include "plugin/api/record/drawing.h"
#include "plugin/api/record/snapshot.h"

namespace onnxfold {

class Recording {
 public:
  // Before the run, whose settings it makes say what it needs. Both must outlive it.
  Recording(const Model& model, Settings& settings);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { settings_.journal = nullptr; }

  // After the run.
  void Finish(const Pipeline& pipeline, const RunLog& log, Report& report);

 private:
  void WriteEdits(const std::vector<Journal::Entry>& entries, const Snapshot& after, JsonWriter& json) const;
  void WriteReasons(const RunLog& log, JsonWriter& json) const;
  Report::Edit::Node Identify(int id, const Snapshot& after) const;

  const Model& model_;
  Settings& settings_;
  Journal journal_;
  Snapshot before_;
  Drawing drawing_;
  JsonWriter declared_inputs_;
};

}  // namespace onnxfold
