#include "model/diff/matching.hpp"

#include <algorithm>
#include <utility>

#include "model/diff/structural_matching.hpp"

namespace dimscope {
namespace {

/// Operators that lowering replaces by one of another name, as they read once their affixes are gone.
constexpr std::pair<std::string_view, std::string_view> lowered_names[] = {
    {"conv1d", "convolution"},
    {"conv2d", "convolution"},
    {"conv3d", "convolution"},
    {"conv_transpose1d", "convolution"},
    {"conv_transpose2d", "convolution"},
    {"conv_transpose3d", "convolution"},
    {"linear", "matmul"},
    {"addmm", "matmul"},
    {"mm", "matmul"},
    {"bmm", "matmul"},
    {"contiguous", "clone"},
    {"dropout", "clone"},
    {"reshape", "view"},
    {"flatten", "view"},
    {"unflatten", "view"},
    {"unsafe_view", "view"},
    {"et_view", "view"},
    {"t", "permute"},
    {"transpose", "permute"},
    {"batch_norm_legit_no_training", "batch_norm"},
    {"batch_norm_legit", "batch_norm"},
    {"max_pool2d_with_indices", "max_pool2d"},
    {"adaptive_avg_pool2d", "mean"},
    {"relu6", "hardtanh"},
    {"pad", "constant_pad_nd"},
    {"split_with_sizes", "split"},
    {"chunk", "split"},
};

void strip_suffix(std::string_view& name, std::string_view suffix) {
  if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
}

void match_by_id(const Graph& before, const Graph& after, NodeMatching& matching) {
  for (const NodePtr& node : after.nodes()) {
    if (before.index_of(node->id)) matching.add(node->id, node->id);
  }
}

/// A node may be split into several, or several fused into one. The heir is the one that does the same job.
void match_by_origin(const Graph& before, const Graph& after, NodeMatching& matching) {
  for (const NodePtr& node : after.nodes()) {
    if (matching.before_of(node->id)) continue;
    const auto origin = std::ranges::find_if(node->origins, [&](NodeId id) {
      const Node* earlier = before.find(id);
      return earlier && !matching.after_of(id) && operator_family(earlier->target) == operator_family(node->target);
    });
    if (origin != node->origins.end()) matching.add(*origin, node->id);
  }
}

}  // namespace

void NodeMatching::reserve(std::size_t pairs) {
  after_of_.reserve(pairs);
  before_of_.reserve(pairs);
}

void NodeMatching::add(NodeId before, NodeId after) {
  after_of_.emplace(before, after);
  before_of_.emplace(after, before);
}

std::optional<NodeId> NodeMatching::after_of(NodeId before) const {
  const auto found = after_of_.find(before);
  return found == after_of_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<NodeId> NodeMatching::before_of(NodeId after) const {
  const auto found = before_of_.find(after);
  return found == before_of_.end() ? std::nullopt : std::optional(found->second);
}

NodeMatching match_nodes(const Graph& before, const Graph& after, const MatchOptions& options) {
  NodeMatching matching;
  matching.reserve(std::min(before.size(), after.size()));
  if (options.lineage == Lineage::shared) {
    match_by_id(before, after, matching);
    match_by_origin(before, after, matching);
  }
  if (matching.size() < before.size() && matching.size() < after.size()) {
    match_by_structure(before, after, options, matching);
  }
  return matching;
}

std::string operator_family(std::string_view target) {
  if (target == targets::view) return "view";
  std::string_view name = target.contains("::") ? plain_operator_name(target) : target;
  strip_suffix(name, "_");
  strip_suffix(name, "_copy");
  strip_suffix(name, "_dim_order");
  for (const auto& [from, to] : lowered_names) {
    if (name == from) return std::string(to);
  }
  return std::string(name);
}

}  // namespace dimscope
