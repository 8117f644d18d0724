#include "views/layout/cards.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace dimscope {
namespace {

using layered::Index;
using layered::none;

/// A weight, a constant or an allocation: it has no input, and is not where the flow starts.
bool is_leaf(const Node& node) {
  return node.kind == NodeKind::call ? node.target == targets::alloc
                                     : node.kind != NodeKind::output && !is_user_input(node);
}

/// A bias or an allocation has no layout to get wrong, and the inspector lists it.
bool deserves_line(const Node& leaf) {
  const auto result = result_of(leaf);
  return leaf.target != targets::alloc && result && result->sizes.size() > 1;
}

std::vector<bool> nodes_in_focus(const Graph& graph, const Adjacency& edges, const DiagramOptions& options) {
  // A mask that every layer uses would otherwise bring in the whole model.
  constexpr std::size_t most_neighbours = 12;
  std::vector<bool> shown(graph.size());
  std::vector<Index> found;
  const auto show = [&](Index node) {
    if (!shown[node]) found.push_back(node);
    shown[node] = true;
  };
  for (const NodeId id : options.focus) {
    if (const auto index = graph.index_of(id)) show(static_cast<Index>(*index));
  }
  if (found.empty()) return std::vector<bool>(graph.size(), true);
  std::size_t expanded = 0;
  for (int step = 0; step < options.focus_radius && expanded < found.size(); ++step) {
    for (const std::size_t end = found.size(); expanded < end; ++expanded) {
      for (const auto next : {edges.inputs[found[expanded]], edges.users[found[expanded]]}) {
        if (step == 0 || next.size() <= most_neighbours) std::ranges::for_each(next, show);
      }
    }
  }
  for (const Index node : found) {
    for (const Index input : edges.inputs[node]) shown[input] = shown[input] || is_leaf(*graph.nodes()[input]);
  }
  return shown;
}

/// The outermost folded module that holds `module`, or nothing.
std::string_view folded_module(std::string_view module, const DiagramOptions& options) {
  int depth = 0;
  for (std::size_t end = 0; end < module.size();) {
    end = std::min(module.find('.', end + 1), module.size());
    const std::string prefix(module.substr(0, end));
    const bool deep_enough = options.fold_depth > 0 && ++depth >= options.fold_depth;
    if (options.folded.contains(prefix) || (deep_enough && !options.unfolded.contains(prefix))) {
      return module.substr(0, end);
    }
  }
  return {};
}

class Dealer {
 public:
  Dealer(Diagram& diagram, const Adjacency& edges, const DiagramOptions& options)
      : diagram_(diagram),
        nodes_(diagram.graph->nodes()),
        edges_(edges),
        options_(options),
        shown_(nodes_in_focus(*diagram.graph, edges, options)),
        host_(nodes_.size()) {
    std::ranges::iota(host_, Index{0});
  }

  void deal() {
    if (options_.fold_depth > 0 || !options_.folded.empty()) fold_modules();
    merge_getitems();
    attach_leaves();
    diagram_.card_of_node.assign(nodes_.size(), none);
    for (Index node = 0; node < nodes_.size(); ++node) {
      if (!shown_[node] || host_[node] != node) continue;
      diagram_.card_of_node[node] = static_cast<Index>(diagram_.cards.size());
      diagram_.cards.push_back({.node = node, .result = node});
      if (const auto module = modules_.find(node); module != modules_.end()) {
        diagram_.cards.back().module = module->second;
      }
    }
    for (Index node = 0; node < nodes_.size(); ++node) {
      if (!shown_[node]) continue;
      diagram_.card_of_node[node] = diagram_.card_of_node[host_[node]];
      Card& card = diagram_.cards[diagram_.card_of_node[node]];
      if (!card.module.empty()) {
        card.members.push_back(node);
      } else if (node != card.node && !is_leaf(*nodes_[node])) {
        if (card.members.empty()) card.members.push_back(card.node);
        card.members.push_back(node);
        if (!edges_.users[node].empty()) card.result = node;
      }
    }
    for (Card& card : diagram_.cards) {
      card.layout = layout_class_of(*nodes_[card.result]);
      card.slim = card.module.empty() && nodes_[card.node]->target == targets::getitem;
      if (card.module.empty()) add_operand_lines(card);
    }
  }

 private:
  void fold(const std::vector<Index>& members, std::string_view module) {
    if (module.empty() || members.size() < 2) return;
    for (const Index member : members) host_[member] = members.back();
    modules_[members.back()] = module;
  }

  /// A module above the folded depth has code of its own, such as a model's making of its mask. A long run of that is
  /// folded too.
  [[nodiscard]] std::string_view module_to_fold(const std::string& module) const {
    const std::string_view folded = folded_module(module, options_);
    return folded.empty() && options_.fold_depth > 0 && !options_.unfolded.contains(module) ? std::string_view(module)
                                                                                            : folded;
  }

  /// Only a run of consecutive calls is folded, since no path can leave such a run and come back. A module that is
  /// called twice gives two cards. Nodes that a pass made without a module join the run that surrounds them.
  void fold_modules() {
    constexpr std::size_t long_run = 8;
    std::vector<Index> run;
    std::size_t certain = 0;
    std::string_view module;
    const auto close = [&] {
      run.resize(certain);
      if (run.size() >= long_run || !folded_module(module, options_).empty()) fold(run, module);
      run.clear();
    };
    for (Index index = 0; index < nodes_.size(); ++index) {
      const Node& node = *nodes_[index];
      if (!shown_[index] || node.kind != NodeKind::call || is_leaf(node)) continue;
      const std::string_view folded = node.module.empty() ? module : module_to_fold(node.module);
      if (folded != module) close();
      module = folded;
      const bool unpacks_the_last = node.target == targets::getitem && certain == run.size();
      run.push_back(index);
      if (!node.module.empty() || unpacks_the_last) certain = run.size();
    }
    close();
  }

  /// A block diagram has no box for "the first result of the batch norm". Only where several results are in use does
  /// each get one, to tell their edges apart.
  void merge_getitems() {
    const auto is_in_use = [&](Index node) { return !edges_.users[node].empty(); };
    for (Index node = 0; node < nodes_.size(); ++node) {
      if (!shown_[node] || host_[node] != node || modules_.contains(node) || nodes_[node]->kind != NodeKind::call) {
        continue;
      }
      const bool several = std::ranges::count_if(edges_.users[node], is_in_use) > 1;
      for (const Index user : edges_.users[node]) {
        const bool unpacks = nodes_[user]->target == targets::getitem && user > node && edges_.inputs[user].size() == 1;
        const bool is_free = host_[user] == user && !modules_.contains(user);
        if (!unpacks || !is_free || is_leaf(*nodes_[node]) || (several && is_in_use(user))) continue;
        host_[user] = node;
        shown_[user] = true;
      }
    }
  }

  void attach_leaves() {
    std::vector<Index> unused;
    std::vector<Index> hosts;
    for (Index node = 0; node < nodes_.size(); ++node) {
      if (!shown_[node] || !is_leaf(*nodes_[node]) || !edges_.inputs[node].empty()) continue;
      hosts.clear();
      for (const Index user : edges_.users[node]) {
        if (shown_[user] && (hosts.empty() || hosts.back() != host_[user])) hosts.push_back(host_[user]);
      }
      if (hosts.size() == 1) host_[node] = hosts.front();
      if (edges_.users[node].empty()) unused.push_back(node);
    }
    if (!options_.unfolded.contains(std::string(unused_module))) fold(unused, unused_module);
  }

  void add_operand_lines(Card& card) const {
    for (const Index input : edges_.inputs[card.node]) {
      if (!shown_[input]) add_line(card, {CardLine::Kind::remote, input});
      if (input != card.node && host_[input] == card.node && deserves_line(*nodes_[input])) {
        add_line(card, {CardLine::Kind::attached, input});
      }
    }
  }

  Diagram& diagram_;
  const std::vector<NodePtr>& nodes_;
  const Adjacency& edges_;
  const DiagramOptions& options_;
  std::vector<bool> shown_;
  std::vector<Index> host_;  ///< The node on whose card each node is.
  std::unordered_map<Index, std::string_view> modules_;
};

}  // namespace

void deal_cards(Diagram& diagram, const Adjacency& edges, const DiagramOptions& options) {
  Dealer(diagram, edges, options).deal();
}

void add_line(Card& card, CardLine line) {
  if (card.lines.size() < card_size::most_lines) {
    card.lines.push_back(line);
  } else {
    ++card.lines_left_out;
  }
}

double header_height(const Card& card) { return card.slim ? card_size::slim_header : card_size::header; }

double text_height(const Card& card) {
  const std::size_t lines = card.lines.size() + (card.lines_left_out > 0 ? 1 : 0);
  return header_height(card) + (lines == 0 ? 0 : static_cast<double>(lines) * card_size::line + 4);
}

Rect line_rect(const Diagram& diagram, layered::Index card, std::size_t line) {
  const Rect& box = diagram.layout.boxes[card];
  const double above = header_height(diagram.cards[card]) + 1;
  return Rect::at({box.left, box.top + above + static_cast<double>(line) * card_size::line},
                  {card_size::width, card_size::line});
}

}  // namespace dimscope
