#include "passes/rules/layout/cut.h"

#include <cstddef>
#include <limits>
#include <utility>

namespace onnxfold {

void Cut::AddArc(int from, int to, int room) {
  arcs_.push_back({to, room, std::exchange(last_arc_from_[from], static_cast<int>(arcs_.size()))});
  arcs_.push_back({from, 0, std::exchange(last_arc_from_[to], static_cast<int>(arcs_.size()))});
}

// One unit of flow can pass from any member to any other, so the greatest flow is the least cut.
void Cut::AddGroup(const std::vector<int>& members) {
  if (members.size() < 2) return;
  if (members.size() == 2) {
    AddArc(members[0], members[1], 1);
    AddArc(members[1], members[0], 1);
    return;
  }
  const int entrance = static_cast<int>(last_arc_from_.size());
  const int exit = entrance + 1;
  last_arc_from_.resize(last_arc_from_.size() + 2, kNoArc);
  AddArc(entrance, exit, 1);
  for (const int member : members) {
    AddArc(member, entrance, std::numeric_limits<int>::max());
    AddArc(exit, member, std::numeric_limits<int>::max());
  }
}

bool Cut::FindPath() {
  reached_by_.assign(last_arc_from_.size(), kUnreached);
  reached_by_[kMoves] = 0;
  std::vector<int> queue = {kMoves};
  for (size_t i = 0; i < queue.size() && !Moves(kStays); ++i) {
    for (int index = last_arc_from_[queue[i]]; index != kNoArc; index = arcs_[index].earlier) {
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
