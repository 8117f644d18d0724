#include "views/facts/weight_names.hpp"

#include <algorithm>
#include <set>

namespace dimscope {
namespace {

/// Backends permute their weights.
std::uint64_t unordered_checksum(const Bytes& bytes) {
  std::uint64_t sum = 0;
  std::uint64_t squares = 0;
  for (const unsigned char byte : bytes.text()) {
    sum += byte;
    squares += std::uint64_t{byte} * byte;
  }
  return (sum << 32) + squares;
}

template <class Key>
std::string name_at(const std::map<Key, std::string>& names, const Key& key) {
  const auto found = names.find(key);
  return found == names.end() ? "" : found->second;
}

}  // namespace

WeightNames::WeightNames(const Trace* trace) {
  if (trace == nullptr) return;
  std::set<std::string> seen;
  const auto learn = [&](const Node& node, const std::string& method) {
    if (const auto handle = node.extras.find("debug_handle"); handle != node.extras.end() && !node.module.empty()) {
      modules_.try_emplace({method, handle->second}, node.module);
    }
    const auto stored = trace->constants.find(node.constant);
    // A name such as _frozen_param3 is the compiler's, and says nothing.
    if (stored == trace->constants.end() || node.target.starts_with('_')) return;
    targets_.try_emplace(node.name, node.target);
    const Bytes& contents = stored->second.bytes;
    if (seen.insert(node.constant).second) by_size_[contents.size()].push_back({node.target, contents});
  };
  for (const Step& step : trace->steps) {
    if (step.kind != StepKind::backend) continue;
    for (const GraphPtr& graph : {step.before, step.after}) {
      for (const NodePtr& node : graph->nodes()) learn(*node, trace->lanes[step.lane].method);
    }
  }
}

std::string WeightNames::by_contents(const Bytes& contents) {
  std::vector<Known>& candidates = by_size_[contents.size()];
  if (candidates.empty()) return "";
  for (const Known& known : candidates) {
    if (known.contents.text() == contents.text()) return known.name;
  }
  const std::uint64_t checksum = unordered_checksum(contents);
  for (Known& known : candidates) {
    if (!known.checksum) known.checksum = unordered_checksum(known.contents);
    if (known.checksum == checksum) return known.name;
  }
  return "";
}

std::string WeightNames::by_node(const std::string& name) const { return name_at(targets_, name); }

std::string WeightNames::module_at(const std::string& method, const std::string& debug_handle) const {
  return name_at(modules_, {method, debug_handle});
}

}  // namespace dimscope
