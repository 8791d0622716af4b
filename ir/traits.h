// What an op is. Each kernel states this once, where it is registered, and rules ask for it.
#pragma once

#include <cstdint>

namespace onnxfold {

enum Trait : uint32_t {
  // Of the kernel.
  kShapeOnly = 1 << 0,   // It has no loop: its value comes from ONNX's function body, if there is one.
  kSymbolic = 1 << 1,    // It gives symbolic contents too.
  kAnyInput = 1 << 2,    // It copes with inputs that are not tensors of known type and rank.
  kAnyElement = 1 << 3,  // Its loop copes with strings and complex numbers.
  kFromPlugin = 1 << 4,  // Whatever its domain, not every runtime has the op.

  // Of the op's form.
  kKeepsType = 1 << 5,    // Output 0 is a tensor of input 0's element type, and there is no other output.
  kPointwise = 1 << 6,    // One output, each element from the broadcast inputs at that position alone.
  kBroadcasts = 1 << 7,   // It is pointwise, and all of its operands broadcast against each other.
  kCommutative = 1 << 8,  // Its two inputs may swap without changing a bit.
  kView = 1 << 9,         // Output 0 is input 0 under another shape.
  kMovesData = 1 << 10,   // It computes nothing: its results are made of its inputs' elements.
  kOneOperand = 1 << 11,  // Only input 0 holds data. The others are settings, as a Slice's bounds are.
  kReduces = 1 << 12,     // It reduces `axes`, an attribute or input 1, and has `keepdims`.

  // Of its numbers.
  kRandom = 1 << 13,           // Never folded, and never merged with its twin.
  kRounds = 1 << 14,           // Its float results are not correctly rounded, so --exact does not fold them.
  kSelects = 1 << 15,          // It compares its input's elements, and gives some of them as they are.
  kStep = 1 << 16,             // The last bit of a float input can make its result jump.
  kStepsInSettings = 1 << 17,  // The same, for all inputs but the first.
  kQuantizes = 1 << 18,        // The first half of a pair by which runtimes find integer layers.
  kDequantizes = 1 << 19,      // The second half.

  // Of where its elements meet. Its other inputs are parameters.
  kPerSample = 1 << 29,  // The first axis of input 0 and of output 0 counts samples that do not meet.
  kAlongAxis = 1 << 30,  // The entries of the axes before its attribute `axis` do not meet.
};

}  // namespace onnxfold
