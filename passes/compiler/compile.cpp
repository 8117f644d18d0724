#include "passes/compiler/compile.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace dimscope {

void rethrow_at(const Node& node) {
  try {
    throw;
  } catch (CompileFailure& failure) {
    failure.node = node.id;
    throw;
  } catch (const std::exception& error) {
    fail("node {}: {}", node.name, error.what());
  }
}

void NodeNamer::avoid_ids(const Graph& graph) {
  for (const NodePtr& node : graph.nodes()) next_id_ = std::max(next_id_, std::to_underlying(node->id) + 1);
  for (const auto& [name, subgraph] : graph.subgraphs()) avoid_ids(*subgraph);
}

void NodeNamer::restart_names(const Graph& graph, bool calls_too) {
  constexpr std::array python_builtins{"abs", "all", "any", "max", "min", "pow", "round", "slice", "sum"};
  names_ = {python_builtins.begin(), python_builtins.end()};
  counts_.clear();
  for (const NodePtr& node : graph.nodes()) {
    if (calls_too || node->kind != NodeKind::call) names_.insert(node->name);
  }
}

std::string NodeNamer::fresh_name(const std::string& base) {
  int& count = counts_[base];
  while (true) {
    std::string name = count == 0 ? base : fmt::format("{}_{}", base, count);
    ++count;
    if (names_.insert(name).second) return name;
  }
}

std::string NodeNamer::name_for(std::string_view target, Dialect dialect) {
  if (dialect != Dialect::edge) return fresh_name(std::string(short_operator_name(target)));
  std::string base;
  for (const char c : target) {
    const bool separates = c == ':' || c == '.';
    base += separates ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  if (const std::size_t colons = target.find("::"); colons != std::string_view::npos) base.erase(colons, 1);
  return fresh_name(target.contains('.') ? base : base + "_default");
}

std::string_view Compile::variant(std::string_view pass) const {
  const auto chosen = variants.find(pass);
  return chosen != variants.end() ? std::string_view(chosen->second) : default_variant(pass, release);
}

}  // namespace dimscope
