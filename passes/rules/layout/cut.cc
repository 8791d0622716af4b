#include "passes/rules/layout/cut.h"

#include <cstddef>
#include <limits>

namespace onnxfold {

void Cut::AddArc(int from, int to, int room) {
  arcs_from_[from].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({to, room});
  arcs_from_[to].push_back(static_cast<int>(arcs_.size()));
  arcs_.push_back({from, 0});
}

// One unit of flow can pass from any member to any other, so the greatest flow is the least cut.
void Cut::AddGroup(const std::vector<int>& members) {
  const int entrance = static_cast<int>(arcs_from_.size());
  const int exit = entrance + 1;
  arcs_from_.resize(arcs_from_.size() + 2);
  AddArc(entrance, exit, 1);
  for (const int member : members) {
    AddArc(member, entrance, std::numeric_limits<int>::max());
    AddArc(exit, member, std::numeric_limits<int>::max());
  }
}

bool Cut::FindPath() {
  reached_by_.assign(arcs_from_.size(), kUnreached);
  reached_by_[kMoves] = 0;
  std::vector<int> queue = {kMoves};
  for (size_t i = 0; i < queue.size() && !Moves(kStays); ++i) {
    for (const int index : arcs_from_[queue[i]]) {
      const Arc& arc = arcs_[index];
      if (arc.room == 0 || Moves(arc.to)) continue;
      reached_by_[arc.to] = index;
      queue.push_back(arc.to);
    }
  }
  return Moves(kStays);
}

int Cut::Solve(int enough) {
  int flow = 0;
  for (; flow < enough && FindPath(); ++flow) {
    for (int at = kStays; at != kMoves; at = arcs_[reached_by_[at] ^ 1].to) {
      --arcs_[reached_by_[at]].room;
      ++arcs_[reached_by_[at] ^ 1].room;
    }
  }
  return flow;
}

}  // namespace onnxfold
