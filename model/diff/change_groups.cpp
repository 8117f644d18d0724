#include "model/diff/change_groups.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

/// More values than this for one field of one operator are no pattern.
constexpr std::size_t most_variations = 3;

using Values = std::tuple<std::optional<std::string>, std::optional<std::string>, std::string>;

struct Family {
  std::map<Values, std::size_t> places;
  std::vector<ChangeGroup> groups;
};

bool is_layout(const FieldChange& change) {
  return change.field.ends_with("dim_order") && !change.field.starts_with("args.");
}

int rank_of(const ChangeGroup& group) {
  const std::string& field = group.change.field;
  if (!group.is_telling) return 5;
  if (is_layout(group.change)) return group.change.remark == "same bytes" ? 4 : 0;
  if (field == "data" || field == "val" || field == "spec" || field.ends_with("dtype")) return 1;
  return field == "node" || field == "target" ? 2 : 3;
}

std::string operator_of(const NodeChange& change) {
  const Node& node = change.before ? *change.before : *change.after;
  return node.kind == NodeKind::call ? node.target : std::string(name_of(node.kind));
}

std::vector<FieldChange> fields_of(const NodeChange& change) {
  if (change.kind == ChangeKind::added) return {{"node", {}, {operator_of(change)}}};
  if (change.kind == ChangeKind::removed) return {{"node", {operator_of(change)}, {}}};
  return change.fields;
}

ChangeGroup merged(const std::vector<ChangeGroup>& groups) {
  const ChangeGroup& first = groups.front();
  ChangeGroup all{first.op, {.field = first.change.field, .remark = first.change.remark}, true, first.is_telling};
  for (const ChangeGroup& group : groups) {
    all.nodes.append_range(group.nodes);
    if (group.change.remark != all.change.remark) all.change.remark.clear();
  }
  std::ranges::sort(all.nodes);
  return all;
}

}  // namespace

std::vector<ChangeGroup> group_changes(const GraphDiff& diff) {
  std::map<std::tuple<std::string, std::string, bool>, Family> families;
  for (const NodeChange& change : diff.changes) {
    const std::string op = operator_of(change);
    for (const FieldChange& field : fields_of(change)) {
      const bool tells = op != targets::alloc && is_telling(field);
      Family& family = families[{op, field.field, tells}];
      const auto [place, is_new] =
          family.places.try_emplace({field.before.text, field.after.text, field.remark}, family.groups.size());
      if (is_new) family.groups.push_back({op, field, false, tells});
      family.groups[place->second].nodes.push_back(&change);
    }
  }
  std::vector<ChangeGroup> groups;
  for (auto& [key, family] : families) {
    const ChangeGroup& first = family.groups.front();
    const bool keeps_values = first.is_telling && (is_layout(first.change) || first.change.field == "target");
    if (family.groups.size() > most_variations && !keeps_values) family.groups = {merged(family.groups)};
    groups.append_range(family.groups);
  }
  std::ranges::stable_sort(groups, {}, [](const ChangeGroup& group) {
    return std::tuple(rank_of(group), -std::ssize(group.nodes), group.nodes.front());
  });
  return groups;
}

std::string describe(const ChangeGroup& group) {
  const FieldChange& change = group.change;
  if (change.field == "node") return group.op + (change.after.text ? " added" : " removed");
  if (group.varies) {
    return fmt::format("{}: {} changed{}", group.op, change.field,
                       change.remark.empty() ? "" : fmt::format(" ({})", change.remark));
  }
  if (change.field == "target") return fmt::format("{} became {}", group.op, change.after.text.value_or("none"));
  return fmt::format("{}: {}", group.op, describe(change));
}

std::string scoped_name(const NodeChange& change) {
  return change.scope.empty() ? change.node().name : change.scope + "/" + change.node().name;
}

}  // namespace dimscope
