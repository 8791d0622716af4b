// Which ops the next tool does not take.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ir/graph.h"

namespace onnxfold {

struct Settings;

// What --opset asks for, or 0.
int64_t TargetOpset(const Settings& settings);
// Whether the list has the op, as "Gelu" or "DOMAIN::Op".
bool NamesOp(std::span<const std::string> names, const OpType& op);
// Whether --avoid-op or --lower names it, or the opset that is asked for lacks it.
bool IsAvoided(const Settings& settings, const OpType& op);

}  // namespace onnxfold
