#include "views/reports/overview_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "model/base/text.hpp"
#include "views/facts/delegation.hpp"
#include "views/facts/device_times.hpp"
#include "views/facts/memory_map.hpp"
#include "views/facts/ports.hpp"

namespace dimscope {
namespace {

using page::Cell;
using page::prose;
using page::Table;
using page::Tone;

Cell count_cell(std::size_t count) { return page::figure(fmt::format("{} x", count), static_cast<double>(count)); }
Cell bytes_cell(std::uint64_t bytes) { return page::figure(format_bytes(bytes), static_cast<double>(bytes)); }
Cell share_cell(double part, double whole) {
  return page::figure(fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0), part);
}

Cell leading_to(std::string text, const Subject& subject, std::optional<NodeRef> node) {
  if (!node) return {std::move(text)};
  return page::link(std::move(text), {subject.label(node->step_id), subject.program.graph->find(node->id)->name});
}

std::string value_text(const Method& method, ValueIndex value) {
  const TensorValue* tensor = method.tensor(value);
  if (tensor == nullptr) return std::string(kind_of(method.values[value]));
  return fmt::format("{} {}{} {}", name_of(tensor->dtype), tensor->dynamism == Dynamism::fixed ? "" : "up to ",
                     format_sizes(tensor->sizes), describe_order(tensor->dim_order));
}

Table ports_table(const Subject& subject) {
  Table table{"Inputs and outputs", {"Place", "Name", "Type", "Remark"}};
  for (const auto& [side, ports] : {std::pair{"input", inputs_of(subject)}, {"output", outputs_of(subject)}}) {
    for (std::size_t index = 0; index < ports.size(); ++index) {
      const Port& port = ports[index];
      table.rows.push_back({prose(fmt::format("{} {}", side, index)),
                            leading_to(port.name, subject, subject.node_of_value(port.value)),
                            {value_text(*subject.method, port.value)},
                            prose(port.mutated_input.empty() ? "" : "only the mutated input " + port.mutated_input)});
    }
  }
  return table;
}

Table operators_table(const Subject& subject) {
  std::map<std::string_view, std::vector<std::size_t>> calls;
  for (std::size_t at = 0; at < subject.method->instructions.size(); ++at) {
    calls[subject.method->label_of(at)].push_back(at);
  }
  Table table{counted(subject.method->instructions.size(), "instruction"), {"Calls", "Operator or delegate"}};
  for (const auto& [name, places] : calls) {
    table.rows.push_back({count_cell(places.size()),
                          leading_to(std::string(name), subject, subject.node_of_instruction(places.front()))});
  }
  std::ranges::stable_sort(table.rows, std::greater{}, [](const std::vector<Cell>& row) { return row[0].number; });
  return table;
}

/// Those that cut the graph most often come first.
Table delegation_table(const Subject& subject, const Delegation& delegation) {
  struct Group {
    const LeftOut* first = nullptr;
    std::size_t count = 0;
    std::set<std::size_t> cuts;
  };
  std::map<std::tuple<std::string, std::string, std::string>, Group> groups;
  for (const LeftOut& each : delegation.left_out) {
    Group& group =
        groups.try_emplace({each.node->target, each.reason, each.node->source.location()}, &each).first->second;
    ++group.count;
    if (each.cut) group.cuts.insert(*each.cut);
  }
  Table table{fmt::format("Not delegated: {}, beside {}", counted(delegation.left_out.size(), "operator"),
                          counted(delegation.partitions, "partition")),
              {"Nodes", "Operator", "Cuts", "Source", "Reason"}};
  for (const auto& [key, group] : groups) {
    const Node& node = *group.first->node;
    table.rows.push_back({count_cell(group.count),
                          page::link(node.target, {subject.label(delegation.step), node.name}),
                          page::figure(group.cuts.empty() ? "" : counted(group.cuts.size(), "cut"),
                                       static_cast<double>(group.cuts.size())),
                          {node.source.location()},
                          prose(group.first->reason)});
  }
  std::ranges::stable_sort(table.rows, std::greater{},
                           [](const std::vector<Cell>& row) { return std::pair(row[2].number, row[0].number); });
  return table;
}

Table peak_table(const Subject& subject, const ArenaMap& arena) {
  Table table{fmt::format("Live at the peak of arena {}: {} of {} planned, at instruction {}", arena.id,
                          format_bytes(arena.peak), format_bytes(arena.size), std::max<std::int64_t>(arena.peak_at, 0)),
              {"Size", "Tensor", "Type"}};
  for (const MemoryBlock* block : live_at_peak(arena)) {
    if (block->bytes == 0) continue;
    table.rows.push_back({bytes_cell(block->bytes),
                          leading_to(subject.value_name(block->value), subject, subject.node_of_value(block->value)),
                          {value_text(*subject.method, block->value)}});
  }
  return table;
}

Table time_table(const Subject& subject, const char* caption, const std::vector<Timing>& timings) {
  const double total = std::reduce(subject.device_seconds.begin(), subject.device_seconds.end());
  Table table{caption, {"Time", "Share", "Name"}};
  for (const Timing& timing : timings) {
    table.rows.push_back({page::figure(format_seconds(timing.seconds), timing.seconds),
                          share_cell(timing.seconds, total),
                          leading_to(timing.name, subject, subject.node_of_instruction(timing.instruction))});
  }
  return table;
}

void drop_empty(std::vector<Table>& tables) {
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
}

}  // namespace

std::vector<Table> cost_tables(const Subject& subject) {
  std::vector<Table> tables;
  if (const auto delegation = delegation_of(subject)) tables.push_back(delegation_table(subject, *delegation));
  if (subject.method != nullptr) {
    tables.push_back(time_table(subject, "Time by module", time_by_module(subject)));
    tables.push_back(time_table(subject, "Time by operator", time_by_operator(subject)));
    tables.push_back(time_table(subject, "Time inside delegates", subject.device_kernels));
    for (const ArenaMap& arena : map_arenas(*subject.document->program, *subject.method, subject.flow)) {
      tables.push_back(peak_table(subject, arena));
    }
  }
  drop_empty(tables);
  return tables;
}

Table weights_table(const std::vector<Weight>& weights, const Subject* subject) {
  std::uint64_t total = 0;
  std::uint64_t delegated = 0;
  std::uint64_t repeated = 0;
  for (const Weight& weight : weights) {
    total += weight.bytes;
    if (!weight.delegate.empty()) delegated += weight.bytes;
    if (weight.same_bytes_as) repeated += weight.bytes;
  }
  Table table{"Weights: " + format_bytes(total), {"Size", "Share", "Name", "Inside", "Remark"}};
  if (delegated > 0) table.caption += fmt::format(", {} inside delegates", format_bytes(delegated));
  if (repeated > 0) table.caption += fmt::format(", {} stored twice", format_bytes(repeated));
  for (const Weight& weight : weights) {
    const bool is_shown = subject != nullptr && weight.method == subject->method_name;
    table.rows.push_back(
        {bytes_cell(weight.bytes), share_cell(static_cast<double>(weight.bytes), static_cast<double>(total)),
         is_shown ? leading_to(weight.name, *subject, subject->node_of_value(weight.value)) : Cell{weight.name},
         prose(weight.delegate),
         weight.same_bytes_as ? prose("the same bytes as " + *weight.same_bytes_as, Tone::warning) : Cell{}});
  }
  return table;
}

std::vector<Table> overview_tables(const Subject& subject) {
  std::vector<Table> tables = cost_tables(subject);
  if (subject.method == nullptr) return tables;
  tables.insert(tables.begin(), ports_table(subject));
  tables.push_back(weights_table(weights_of(*subject.document), &subject));
  tables.push_back(operators_table(subject));
  drop_empty(tables);
  return tables;
}

Table figures_table(const DiffOverview& overview) {
  Table table{.header = {"", "Before", "After", "Change"}};
  const auto verdict = [](const Digest& side) {
    const Tone tone = side.verdict == Verdict::ok        ? Tone::good
                      : side.verdict == Verdict::unknown ? Tone::warning
                                                         : Tone::bad;
    return prose(std::string(name_of(side.verdict)), tone);
  };
  table.rows.push_back({prose("Verdict"), verdict(overview.before), verdict(overview.after), {}});
  const auto add = [&](const char* name, std::optional<std::uint64_t> Digest::* member, const auto& show) {
    const auto before = overview.before.*member;
    const auto after = overview.after.*member;
    if (!before && !after) return;
    const bool changes = before && after && before != after;
    const std::string change = !changes           ? ""
                               : *after > *before ? "+" + show(*after - *before)
                                                  : "-" + show(*before - *after);
    table.rows.push_back(
        {prose(name), prose(before ? show(*before) : "none"), prose(after ? show(*after) : "none"), prose(change)});
  };
  add("Partitions", &Digest::partitions, [](std::uint64_t count) { return std::to_string(count); });
  add("File size", &Digest::bytes, format_bytes);
  add("Planned memory", &Digest::planned_bytes, format_bytes);
  std::vector<std::string> changes;
  if (!overview.operators_added.empty()) changes.push_back("now " + some_of(overview.operators_added));
  if (!overview.operators_removed.empty()) changes.push_back("no longer " + some_of(overview.operators_removed));
  table.rows.push_back({prose("Operators to link"), prose(std::to_string(overview.before.operators.size())),
                        prose(std::to_string(overview.after.operators.size())),
                        prose(fmt::format("{}", fmt::join(changes, "; ")))});
  return table;
}

}  // namespace dimscope
