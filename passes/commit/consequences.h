// Works out what a proposed edit adds and removes, before any of it happens.
#pragma once

#include "ir/arena.h"
#include "passes/commit/edit.h"

namespace onnxfold {

// Fills in the lists that follow from the proposal.
void FindConsequences(Edit& edit);

// Has the new nodes written with the doc strings and metadata of those that go.
void InheritNotes(const Edit& edit, Arena& arena);

}  // namespace onnxfold
