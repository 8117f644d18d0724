#include "model/graph/graph.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {
namespace {

void collect_nodes(const Argument& argument, std::vector<NodeId>& nodes) {
  if (const auto* id = argument.get<NodeId>()) nodes.push_back(*id);
  if (const auto* list = argument.get<Argument::List>()) {
    for (const Argument& item : *list) collect_nodes(item, nodes);
  }
}

struct ArgumentFormatter {
  const Graph& graph;

  std::string operator()(std::monostate) const { return "None"; }
  std::string operator()(std::int64_t number) const { return fmt::to_string(number); }
  std::string operator()(double number) const {
    const std::string text = fmt::to_string(number);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(bool truth) const { return truth ? "True" : "False"; }
  std::string operator()(const std::string& text) const { return fmt::format("'{}'", text); }
  std::string operator()(DType dtype) const { return std::string(name_of(dtype)); }
  std::string operator()(MemoryFormat format) const { return std::string(name_of(format)); }
  std::string operator()(const Opaque& opaque) const { return opaque.text; }
  std::string operator()(NodeId id) const {
    const Node* node = graph.find(id);
    return node != nullptr ? node->name : "<erased node>";
  }
  std::string operator()(const Argument::List& list) const {
    std::vector<std::string> items;
    for (const Argument& item : list) items.push_back(std::visit(*this, item.value));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
};

}  // namespace

std::optional<Dims> Argument::integers() const {
  const auto* list = get<List>();
  if (list == nullptr) return std::nullopt;
  Dims numbers;
  for (const Argument& item : *list) {
    const auto* number = item.get<std::int64_t>();
    if (number == nullptr) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

Argument Argument::list_of(DimsView integers) {
  List items;
  for (const std::int64_t number : integers) items.push_back({number});
  return {std::move(items)};
}

bool Argument::operator==(const Argument& other) const {
  const auto is_nan = [](const double* number) { return number != nullptr && std::isnan(*number); };
  return value == other.value || (is_nan(get<double>()) && is_nan(other.get<double>()));
}

const Argument* Node::arg(std::string_view argument_name) const {
  const auto found = std::ranges::find(args, argument_name, &NamedArgument::name);
  return found == args.end() ? nullptr : &found->value;
}

std::vector<NodeId> Node::inputs() const {
  std::vector<NodeId> nodes;
  for (const NamedArgument& argument : args) collect_nodes(argument.value, nodes);
  return nodes;
}

Graph::Graph(std::vector<NodePtr> nodes, Subgraphs subgraphs)
    : nodes_(std::move(nodes)), subgraphs_(std::move(subgraphs)) {
  limits::nodes.enforce(nodes_.size());
  indices_.reserve(nodes_.size());
  for (const NodePtr& node : nodes_) indices_.emplace_back(node->id, indices_.size());
  std::ranges::sort(indices_);
  const auto twin = std::ranges::adjacent_find(indices_, {}, &std::pair<NodeId, std::uint32_t>::first);
  if (twin != indices_.end()) fail("two nodes have the id {}", std::to_underlying(twin->first));
}

std::optional<std::size_t> Graph::index_of(NodeId id) const {
  // Where ids have no gaps, as in a program's graph, there is no need to search.
  const auto place = static_cast<std::size_t>(id);
  if (place < indices_.size() && indices_[place].first == id) return indices_[place].second;
  const auto found = std::ranges::lower_bound(indices_, id, {}, &std::pair<NodeId, std::uint32_t>::first);
  if (found == indices_.end() || found->first != id) return std::nullopt;
  return found->second;
}

const Node* Graph::find(NodeId id) const {
  const auto index = index_of(id);
  return index ? nodes_[*index].get() : nullptr;
}

const Node* Graph::find(std::string_view name) const {
  const auto found = std::ranges::find(nodes_, name, &Node::name);
  return found == nodes_.end() ? nullptr : found->get();
}

const Node* Graph::output() const {
  const auto found = std::ranges::find(nodes_.rbegin(), nodes_.rend(), NodeKind::output, &Node::kind);
  return found == nodes_.rend() ? nullptr : found->get();
}

GraphPtr Graph::subgraph_of(const Node& node) const {
  const auto found = node.kind == NodeKind::get_attr ? subgraphs_.find(node.target) : subgraphs_.end();
  return found == subgraphs_.end() ? nullptr : found->second;
}

std::unordered_map<NodeId, std::vector<NodeId>> users_in(const Graph& graph) {
  std::unordered_map<NodeId, std::vector<NodeId>> users;
  users.reserve(graph.size());
  for (const NodePtr& node : graph.nodes()) {
    for (const NodeId input : node->inputs()) {
      std::vector<NodeId>& list = users[input];
      if (list.empty() || list.back() != node->id) list.push_back(node->id);
    }
  }
  return users;
}

std::string describe(const QParams& qparams) {
  const std::string type = fmt::format("{} from {} to {}", name_of(qparams.dtype), qparams.lowest, qparams.highest);
  const auto [least, most] = std::ranges::minmax(qparams.scales);
  if (qparams.scales.size() == 1) {
    return fmt::format("{}, scale {:.7g}, zero point {}", type, least, qparams.zero_points[0]);
  }
  return fmt::format("{}, {} scales along dim {} from {:.7g} to {:.7g}", type, qparams.scales.size(), qparams.axis,
                     least, most);
}

std::string format_argument(const Argument& argument, const Graph& graph) {
  return std::visit(ArgumentFormatter{graph}, argument.value);
}

std::string_view without_overload(std::string_view target) {
  return target.substr(0, target.find('.', target.find("::")));
}

std::string_view short_operator_name(std::string_view target) {
  const std::size_t separator = target.find("::");
  if (separator == std::string_view::npos) return target.substr(target.rfind('.') + 1);
  const std::string_view name = target.substr(separator + 2);
  return name.substr(0, name.find('.'));
}

std::string_view plain_operator_name(std::string_view target) {
  std::string_view name = short_operator_name(target);
  for (const std::string_view prefix : {"_", "native_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

std::string_view name_of(NodeKind kind) {
  constexpr std::string_view names[] = {"placeholder", "get_attr", "call_function", "output"};
  return names[std::to_underlying(kind)];
}

std::string_view name_of(MemoryFormat format) {
  constexpr std::string_view names[] = {"contiguous_format", "preserve_format", "channels_last", "channels_last_3d"};
  return names[std::to_underlying(format)];
}

}  // namespace dimscope
