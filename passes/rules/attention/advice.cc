// Tells the user about blocks that stay: why, and which flags would fuse them.
#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/rules/attention/fusion.h"
#include "passes/rules/attention/rules.h"

namespace onnxfold::attention {
namespace {

// A hint is worth its line from this many nodes, and this share of all.
constexpr int64_t kManyNodes = 20;
constexpr int64_t kManyPercent = 10;

absl::Status CheckAttentionOpset(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  const int64_t opset = settings.opset != 0 ? settings.opset : rewriter.model().graph->OpsetVersion();
  if (!settings.fuse_attention || opset >= kAttentionOpset) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat("--fuse-attention needs opset ", kAttentionOpset, " or later, and ",
                                        settings.opset != 0 ? "--opset asks for " : "the model has opset ",
                                        opset, settings.opset != 0 ? "; use" : "; add", " --opset ",
                                        kAttentionOpset));
}

// The reason and the hint of a Leftover.
std::pair<std::string, std::string> WhyNotFused(Rewriter& rewriter, const Block& block,
                                                const Fusion& fusion) {
  if (!fusion.obstacle.empty()) return {fusion.obstacle, ""};
  const std::string doubt =
      rewriter.settings().fuse_attention ? "" : DoubtAbout(rewriter.model().exprs, block);
  if (rewriter.opset() < kAttentionOpset) {
    return {Cat("opset ", rewriter.opset(), " has no Attention"),
            Cat("--opset ", kAttentionOpset, doubt.empty() ? "" : " --fuse-attention")};
  }
  if (!rewriter.MayEmit("Attention")) return {"Attention is to be avoided", ""};
  if (rewriter.settings().fold.exact) return {"Attention rounds differently, which --exact forbids", ""};
  if (!doubt.empty()) return {doubt, "--fuse-attention"};
  return {"the rule fuse-attention was skipped or declined: see `declined` in the report", ""};
}

absl::Status AdviseOnAttention(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  const int64_t opset = rewriter.model().graph->OpsetVersion();
  // Whoever names an older opset, or a target, has a reason.
  const bool may_hint = !settings.fuse_attention && !settings.fold.exact && settings.avoid_ops.empty() &&
                        settings.target.empty() && (settings.opset == 0 || opset >= kAttentionOpset);
  if (!may_hint && !settings.explain) return absl::OkStatus();
  int64_t nodes = 0;
  int64_t blocks = 0;
  int64_t saved = 0;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> groups;
  // For the hint, a block with the scores' shape and the length of an earlier one is taken to save as much.
  absl::flat_hash_map<std::pair<Exprs, int64_t>, int64_t> saved_by_layer;
  int64_t last_block = 0;
  rewriter.model().graph->ForEachNode([&](Node& node) {
    ++nodes;
    const std::optional<Block> block = node.Is("Softmax") ? BlockAround(node) : std::nullopt;
    if (!block) return;
    const std::pair layer(node.output()->fact.dims, nodes - std::exchange(last_block, nodes));
    if (const auto like = saved_by_layer.find(layer); like != saved_by_layer.end() && !settings.explain) {
      ++blocks;
      saved += like->second;
      return;
    }
    rewriter.SetPosition(&node);
    const Fusion fusion = PlanFusion(rewriter, *block);
    if (settings.explain) groups[WhyNotFused(rewriter, *block, fusion)].emplace_back(NameOf(node));
    if (!fusion.obstacle.empty()) return;
    ++blocks;
    saved += saved_by_layer[layer] = fusion.SavedNodes(*block);
  });
  for (auto& [why, names] : groups)
    rewriter.log().leftovers.push_back({why.first, why.second, "Softmax", std::move(names)});
  if (may_hint && saved >= kManyNodes && saved * 100 >= nodes * kManyPercent) {
    rewriter.log().hints.push_back(Cat(opset < kAttentionOpset ? "--opset 23 " : "",
                                       "--fuse-attention would make ", blocks,
                                       " Attention nodes, and remove about ", saved, " more nodes."));
  }
  return absl::OkStatus();
}

}  // namespace

void AddAdvicePasses(Pipeline& pipeline) {
  pipeline.passes.push_back({.name = "check-attention-opset",
                             .summary = "Refuses --fuse-attention below opset 23",
                             .stage = Stage::kPrepare,
                             .run = CheckAttentionOpset,
                             .required = true});
  pipeline.passes.push_back(
      {.name = "advise-on-attention",
       .summary = "Finds why each attention block stayed, and what fusing them would save",
       .stage = Stage::kFinish,
       .run = AdviseOnAttention});
}

}  // namespace onnxfold::attention
