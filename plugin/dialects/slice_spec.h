// A strided slice's operands in one form for all of its spellings, with the masks applied.
#pragma once

#include <string>
#include <vector>

#include "plugin/dialects/ops.h"

namespace onnxfold::dialects {

struct SliceEntry {
  enum Kind : uint8_t { kRange, kShrink, kNewAxis, kEllipsis };

  bool takes_axis() const { return kind == kRange || kind == kShrink; }

  Kind kind;
  Expr begin;
  Expr end;
  Expr stride;
  bool begin_masked;
  bool end_masked;
};

struct SliceSpec {
  static SliceSpec Of(const Call& c, const Node& node);

  int64_t Count(SliceEntry::Kind kind) const;
  int64_t AxesTaken() const { return Count(SliceEntry::kRange) + Count(SliceEntry::kShrink); }

  // Whether the length of the lists is known. Entries may still be symbolic or unknown.
  bool known = false;
  std::vector<SliceEntry> entries;
  // For diagnostics.
  std::vector<Expr> begins;
  std::vector<Expr> ends;
  std::vector<Expr> strides;
  std::string masks;
  // The rule that the coordinates break whatever the source is, or empty.
  std::string fault;
};

}  // namespace onnxfold::dialects
