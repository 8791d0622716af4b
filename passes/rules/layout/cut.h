// Parts items into two sides, so that the fewest groups of them have members on both.
#pragma once

#include <vector>

namespace onnxfold {

class Cut {
 public:
  // These two items stand for the sides themselves. The others are numbered on from them.
  static constexpr int kStays = 0;
  static constexpr int kMoves = 1;

  explicit Cut(int items) : last_arc_from_(items, kNoArc) {}

  void AddGroup(const std::vector<int>& members);
  // How many groups the best cut parts. It stops counting at `enough`.
  int Solve(int enough);
  // After a Solve that did not stop: whether the item moves. As few as possible do.
  bool Moves(int item) const { return reached_by_[item] != kUnreached; }

 private:
  static constexpr int kUnreached = -1;
  static constexpr int kNoArc = -1;

  // Each comes with its reverse, whose index differs in the last bit.
  struct Arc {
    int to;
    int room;
    int earlier;  // From the same item.
  };

  void AddArc(int from, int to, int room);
  bool FindPath();

  std::vector<Arc> arcs_;
  std::vector<int> last_arc_from_;
  std::vector<int> reached_by_;
};

}  // namespace onnxfold
