#include "views/state/layout_map.hpp"

#include <algorithm>
#include <limits>
#include <list>
#include <map>
#include <ranges>
#include <unordered_map>

#include "views/layout/node_result.hpp"
#include "views/state/marks.hpp"

namespace dimscope {
namespace {

/// Beyond this, the steps that change no layout are left out.
constexpr std::size_t many_columns = 32;
constexpr std::size_t most_columns = 400;

bool loses_channels_last(const Node& node, const Graph& graph) {
  const auto is_channels_last = [&](NodeId id) {
    const Node* input = graph.find(id);
    return input != nullptr && input->constant.empty() && layout_class_of(*input) == LayoutClass::channels_last;
  };
  return layout_class_of(node) != LayoutClass::channels_last && std::ranges::any_of(node.inputs(), is_channels_last);
}

class Mapper {
 public:
  void add_column(StepId step_id, const Graph& graph) {
    const std::size_t column = map_.columns.size();
    map_.columns.push_back(step_id);
    auto next = rows_.begin();
    for (const NodePtr& node : graph.nodes()) {
      if (node->kind == NodeKind::output || node->target == targets::alloc || !result_of(*node)) continue;
      if (!row_of_.contains(node->id)) row_of_[node->id] = rows_.emplace(next);
      LayoutMap::Row& row = *row_of_.at(node->id);
      next = std::next(row_of_.at(node->id));
      if (row.node != node) row.is_notable = row.is_notable || loses_channels_last(*node, graph);
      row.node = node;
      row.cells.resize(column);
      row.cells.push_back({index_of(node->val.at(0)), index_of(node->spec.at(0))});
    }
  }

  void mark(NodeId id, std::size_t finding) {
    if (row_of_.contains(id) && !row_of_.at(id)->finding) row_of_.at(id)->finding = finding;
  }

  LayoutMap finish() && {
    map_.rows.assign_range(std::views::as_rvalue(rows_));
    for (const auto& [index, row] : std::views::enumerate(map_.rows)) {
      row.cells.resize(map_.columns.size());
      row.is_notable = row.is_notable || row.finding || changes(row);
      if (row.is_notable) map_.notable_rows.push_back(index);
    }
    if (map_.columns.size() > many_columns) drop_idle_columns();
    return std::move(map_);
  }

 private:
  template <class Tensor>
  std::uint16_t index_of(const Tensor* tensor) {
    if (tensor == nullptr || map_.orders.size() == std::numeric_limits<std::uint16_t>::max()) return 0;
    const auto [entry, is_new] = indices_.try_emplace(tensor->dim_order, map_.orders.size());
    if (is_new) map_.orders.push_back(tensor->dim_order);
    return entry->second;
  }

  static bool is_event(const LayoutMap::Row& row, std::size_t column) {
    const LayoutMap::Cell& cell = row.cells[column];
    const LayoutMap::Cell earlier = column == 0 ? LayoutMap::Cell{} : row.cells[column - 1];
    const bool is_other = earlier.order() != 0 && cell.order() != 0 && earlier.order() != cell.order();
    return is_other || (cell.is_split() && !earlier.is_split());
  }

  static bool changes(const LayoutMap::Row& row) {
    return std::ranges::any_of(std::views::iota(0UZ, row.cells.size()),
                               [&](std::size_t column) { return is_event(row, column); });
  }

  void drop_idle_columns() {
    std::vector<std::size_t> kept;
    for (std::size_t column = 0; column < map_.columns.size(); ++column) {
      const auto matters = [&](const LayoutMap::Row& row) {
        const bool appears = column > 0 && row.cells[column - 1].order() == 0 && row.cells[column].order() != 0;
        return appears || is_event(row, column);
      };
      const bool is_end = column == 0 || column + 1 == map_.columns.size();
      if (is_end || (kept.size() < most_columns && std::ranges::any_of(map_.rows, matters))) kept.push_back(column);
    }
    const auto keep = [&](auto& items) {
      for (const auto& [to, from] : std::views::enumerate(kept)) items[to] = items[from];
      items.resize(kept.size());
    };
    keep(map_.columns);
    for (LayoutMap::Row& row : map_.rows) keep(row.cells);
  }

  LayoutMap map_;
  std::list<LayoutMap::Row> rows_;
  std::unordered_map<NodeId, std::list<LayoutMap::Row>::iterator> row_of_;
  std::map<DimOrder, std::uint16_t> indices_;
};

/// A step that holds others has a column only for what it does after them.
std::vector<Link> columns_of(const Subject& subject, LaneId lane) {
  std::vector<Link> links = subject.document->trace->history(lane);
  std::erase_if(links,
                [&](const Link& link) { return link.before == link.after || link.after != subject.graph(link.step); });
  return links;
}

}  // namespace

std::optional<LaneId> lane_at(const Subject& subject, StepId step_id) {
  if (subject.step(step_id) != nullptr) return subject.step(step_id)->lane;
  const Trace* trace = subject.document->trace.get();
  const EmittedMethod* emitted =
      trace == nullptr ? nullptr : trace->emitted(*subject.document->program, subject.method_name);
  return emitted == nullptr ? std::nullopt : std::optional(emitted->lane);
}

LayoutMap map_layouts(const Subject& subject, std::optional<LaneId> lane, const Diagnosis* diagnosis) {
  Mapper mapper;
  StepId last = subject.program_step();
  if (!lane) mapper.add_column(last, *subject.graph(last));
  for (const Link& link : lane ? columns_of(subject, *lane) : std::vector<Link>()) {
    mapper.add_column(link.step, *link.after);
    last = link.step;
  }
  for (std::size_t index = 0; diagnosis != nullptr && index < diagnosis->findings.size(); ++index) {
    const Finding& finding = diagnosis->findings[index];
    if (finding.severity == Severity::note || finding.kind == FindingKind::unchecked) continue;
    if (finding.node_id && finding.step.has_value() == lane.has_value()) mapper.mark(*finding.node_id, index);
    for (const NodeId id : path_at(subject, finding, last)) mapper.mark(id, index);
  }
  return std::move(mapper).finish();
}

}  // namespace dimscope
