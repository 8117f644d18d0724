#include "passes/snapshots/exported_sizes.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <regex>

#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {
namespace {

/// Torch assumes that a dynamic size is at least this, and yet lets a caller pass 0 or 1.
constexpr std::int64_t assumed_least = 2;

/// `factor * symbol + offset`, the only form that the export allows an input's dim.
struct Linear {
  std::string symbol;
  std::int64_t factor = 1;
  std::int64_t offset = 0;

  [[nodiscard]] std::int64_t at(std::int64_t value) const {
    return factor * std::clamp<std::int64_t>(value, 0, INT32_MAX) + offset;
  }
};

std::optional<Linear> parse_linear(const std::string& expression) {
  constexpr std::size_t longest = 64;
  static const std::regex form(R"((?:([1-9]\d{0,8})\*)?(s\d+)(?: ([+-]) (\d{1,9}))?)");
  std::smatch parts;
  if (expression.size() > longest || !std::regex_match(expression, parts, form)) return std::nullopt;
  return Linear{.symbol = parts[2],
                .factor = parts[1].matched ? std::stoll(parts[1]) : 1,
                .offset = parts[4].matched ? std::stoll(parts[3].str() + parts[4].str()) : 0};
}

bool is_dynamic(const TensorVal& val, std::size_t dim) {
  return dim < val.symbolic_sizes.size() && !val.symbolic_sizes[dim].empty();
}

SizeRange range_of(const History& history, const std::string& symbol) {
  const SnapshotId at = exported_snapshot(history);
  if (at == 0 || !history.step(link_into(at)).ranges.contains(symbol)) return {.least = assumed_least};
  return history.step(link_into(at)).ranges.at(symbol);
}

bool export_froze(const History& history, const Node& input, std::size_t dim) {
  const SnapshotId at = exported_snapshot(history);
  if (at == 0 || !history.step(link_into(at)).frozen.contains(input.name)) return false;
  return std::ranges::contains(history.step(link_into(at)).frozen.at(input.name), static_cast<std::int64_t>(dim));
}

class BreachFinder {
 public:
  explicit BreachFinder(const History& history) : history_(history) {}

  std::optional<SizeBreach> examine(const Node& input, std::size_t dim, std::int64_t given) {
    const TensorVal& val = *input.val.tensor();
    const auto breach = [&](SizeBreach::Kind kind, std::int64_t wanted, const Node* other = nullptr) {
      return SizeBreach{kind, &input, dim, given, wanted, other};
    };
    using enum SizeBreach::Kind;
    if (export_froze(history_, input, dim)) return std::nullopt;
    if (!is_dynamic(val, dim)) {
      return given == val.sizes[dim] ? std::nullopt : std::optional(breach(is_static, val.sizes[dim]));
    }
    const std::optional<Linear> size = parse_linear(val.symbolic_sizes[dim]);
    if (!size) return std::nullopt;
    if ((given - size->offset) % size->factor != 0) return breach(off_the_grid, size->factor);

    const std::int64_t value = (given - size->offset) / size->factor;
    const SizeRange range = range_of(history_, size->symbol);
    if (range.least > assumed_least && value < range.least) return breach(too_small, size->at(range.least));
    if (range.most && value > *range.most) return breach(too_large, size->at(*range.most));
    const auto& [first, its_value] = seen_.try_emplace(size->symbol, &input, value).first->second;
    if (value != its_value) return breach(differs, size->at(its_value), first);
    return std::nullopt;
  }

 private:
  const History& history_;
  std::map<std::string, std::pair<const Node*, std::int64_t>> seen_;
};

}  // namespace

SnapshotId exported_snapshot(const History& history) {
  for (const LinkId link : history.links() | std::views::reverse) {
    if (history.step(link).kind == StepKind::exporter && history.snapshot(end_of(link)).size() > 0) return end_of(link);
  }
  return {};
}

std::vector<const Node*> user_inputs(const Graph& graph) {
  std::vector<const Node*> inputs;
  for (const NodePtr& node : graph.nodes()) {
    if (takes_argument(*node)) inputs.push_back(node.get());
  }
  return inputs;
}

std::optional<std::vector<Dims>> least_sizes(const History& history) {
  std::vector<Dims> all;
  bool has_shrunk = false;
  for (const Node* input : user_inputs(history.snapshot(exported_snapshot(history)))) {
    const TensorVal* val = input->val.tensor();
    Dims& sizes = all.emplace_back(val == nullptr ? Dims() : val->sizes);
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      if (!is_dynamic(*val, dim)) continue;
      const std::optional<Linear> size = parse_linear(val->symbolic_sizes[dim]);
      if (!size) return std::nullopt;
      // A Dim that names no minimum starts at 0, but was traced like any other.
      const std::int64_t declared = range_of(history, size->symbol).least;
      const std::int64_t least = size->at(declared > 0 ? declared : assumed_least);
      if (least < 1 || least > sizes[dim]) return std::nullopt;
      has_shrunk = has_shrunk || least < sizes[dim];
      sizes[dim] = least;
    }
  }
  return has_shrunk ? std::optional(std::move(all)) : std::nullopt;
}

std::optional<SizeBreach> first_breach(const History& history, const std::vector<Dims>& sizes) {
  const std::vector<const Node*> inputs = user_inputs(history.snapshot(exported_snapshot(history)));
  if (inputs.size() != sizes.size()) return std::nullopt;
  BreachFinder finder(history);
  for (const auto& [input, given] : std::views::zip(inputs, sizes)) {
    const TensorVal* val = input->val.tensor();
    if (val == nullptr || val->sizes.size() != given.size()) continue;
    for (std::size_t dim = 0; dim < given.size(); ++dim) {
      if (auto breach = finder.examine(*input, dim, given[dim])) return breach;
    }
  }
  return std::nullopt;
}

std::optional<Freezing> find_freezing(const History& history, const std::vector<Dims>& sizes) {
  const SnapshotId exported = exported_snapshot(history);
  const std::vector<const Node*> inputs = user_inputs(history.snapshot(exported));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorVal* val = inputs[i]->val.tensor();
    const auto is_dynamic_in = [&](SnapshotId at, std::size_t dim) {
      const Node* node = history.flat(at).find(inputs[i]->id);
      return node == nullptr || node->val.tensor() == nullptr || is_dynamic(*node->val.tensor(), dim);
    };
    for (std::size_t dim = 0; val != nullptr && dim < val->sizes.size(); ++dim) {
      if (i < sizes.size() && dim < sizes[i].size() && sizes[i][dim] == val->sizes[dim]) continue;
      if (export_froze(history, *inputs[i], dim)) return Freezing{link_into(exported), inputs[i], dim};
      if (!is_dynamic_in(exported, dim) || is_dynamic_in(history.last_snapshot(), dim)) continue;
      LinkId link = link_into(history.last_snapshot());
      while (!is_dynamic_in(start_of(link), dim)) --link;
      return Freezing{link, inputs[i], dim};
    }
  }
  return std::nullopt;
}

}  // namespace dimscope
