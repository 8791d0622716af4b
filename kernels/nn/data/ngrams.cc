// TfIdfVectorizer.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// The pool's n-grams as a tree of their prefixes. The root is node 0.
struct NgramTree {
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> children;  // By node and token.
  std::vector<int64_t> ngram = {-1};                                   // That ends at each node, or -1.
};

absl::StatusOr<NgramTree> BuildNgramTree(OpContext& c, std::span<const int64_t> pool, int64_t ngrams) {
  const auto starts = c.IntList("ngram_counts");
  if (!starts.empty() &&
      (starts[0] < 0 || !std::ranges::is_sorted(starts) || starts.back() > std::ssize(pool))) {
    return c.Invalid("ngram_counts must be rising positions in the pool");
  }
  NgramTree tree;
  int64_t count = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
    if ((end - starts[length - 1]) % length != 0) return c.Invalid("the pool must hold whole n-grams");
    for (int64_t first = starts[length - 1]; first < end; first += length) {
      int64_t node = 0;
      for (const int64_t token : pool.subspan(first, length)) {
        node = tree.children.try_emplace({node, token}, std::ssize(tree.ngram)).first->second;
        if (node == std::ssize(tree.ngram)) tree.ngram.push_back(-1);
      }
      if (tree.ngram[node] >= 0 || count >= ngrams)
        return c.Invalid("each n-gram must occur once, and have an index");
      tree.ngram[node] = count++;
    }
  }
  return tree;
}

// The pool and the input, with a number for each distinct string.
std::pair<std::vector<int64_t>, std::vector<int64_t>> NumberedTokens(OpContext& c) {
  if (c.in(0).dtype != DType::kString) {
    const auto pool = c.IntList("pool_int64s"), text = c.Read<int64_t>(0);
    return {{pool.begin(), pool.end()}, {text.begin(), text.end()}};
  }
  absl::flat_hash_map<std::string_view, int64_t> numbers;
  const auto number = [&](std::span<const std::string_view> words) {
    std::vector<int64_t> tokens;
    for (const std::string_view word : words)
      tokens.push_back(numbers.try_emplace(word, numbers.size()).first->second);
    return tokens;
  };
  return {number(c.StringList("pool_strings")), number(c.Read<std::string_view>(0))};
}

Outcome TfIdfVectorizer(OpContext& c) {
  enum class Weighting : uint8_t { kCount, kPresence, kWeightedCount };
  RETURN_IF_ERROR(c.RequireRank(0, 1, 2));
  const auto columns = c.IntList("ngram_indexes");
  if (columns.empty() || std::ranges::min(columns) < 0) return c.Invalid("ngram_indexes must list columns");
  Exprs dims = c.in(0).dims;
  dims.back() = Expr(std::ranges::max(columns)) + 1;
  c.SetShape(0, DType::kFloat, dims);
  if (!c.InputsAreConstant() || !dims.back().known()) return Done();
  ASSIGN_OR_RETURN(const Weighting weighting, Choose<Weighting>(c, "mode", {"TF", "IDF", "TFIDF"}));
  ASSIGN_OR_RETURN(const int64_t shortest, PositiveInt(c, "min_gram_length"));
  ASSIGN_OR_RETURN(const int64_t longest, PositiveInt(c, "max_gram_length"));
  const int64_t length = c.Shape(0).back(), width = dims.back().value();
  const int64_t most_skipped = std::min(c.Int("max_skip_count", 0), length);
  if (most_skipped < 0) return c.Invalid("max_skip_count must not be negative");
  const int64_t text_bytes = c.in(0).constant.file_bytes();
  if (!c.Evaluate(
          SaturatingAdd(text_bytes, Rounds({c.Count(0), most_skipped, std::min(longest, length), 16}))))
    return Done();
  const auto weights = weighting == Weighting::kCount ? std::span<const float>() : c.FloatList("weights");
  if (!weights.empty() &&
      (weights.size() != columns.size() || !std::ranges::is_sorted(columns) ||
       std::ranges::adjacent_find(columns) != columns.end() || width != std::ssize(columns))) {
    return Declined("runtimes disagree on whether weights follow the pool or the columns");
  }
  const auto [pool, text] = NumberedTokens(c);
  ASSIGN_OR_RETURN(const NgramTree tree, BuildNgramTree(c, pool, std::ssize(columns)));
  const auto y = c.WriteZeros<double>(0);
  for (int64_t first = 0; first < std::ssize(text); ++first) {
    const int64_t row = first / length;
    for (int64_t stride = 1; stride - 1 <= most_skipped; ++stride) {
      int64_t node = 0;
      for (int64_t n = 1, at = first; n <= longest && at < (row + 1) * length; ++n, at += stride) {
        const auto child = tree.children.find({node, text[at]});
        if (child == tree.children.end()) break;
        node = child->second;
        const int64_t ngram = tree.ngram[node];
        // A single token is the same n-gram at every stride.
        if (ngram < 0 || n < shortest || (n == 1 && stride > 1)) continue;
        double& cell = y[row * width + columns[ngram]];
        cell = (weighting == Weighting::kPresence ? 0 : cell) + (weights.empty() ? 1 : weights[ngram]);
      }
    }
  }
  return Done();
}

}  // namespace

void RegisterNgrams(Registry& registry) {
  registry.Add("TfIdfVectorizer", TfIdfVectorizer, {1, kAnyElement | kRounds, "", 9});
}

}  // namespace onnxfold::nn
