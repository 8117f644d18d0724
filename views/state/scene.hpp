#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_set>
#include <vector>

#include "model/diff/change_groups.hpp"
#include "model/diff/diff.hpp"
#include "model/finding.hpp"
#include "views/facts/subject.hpp"
#include "views/layout/decorations.hpp"
#include "views/layout/diagram.hpp"
#include "views/state/accuracy_view.hpp"
#include "views/state/run_view.hpp"

namespace dimscope {

using DiagnosisPtr = std::shared_ptr<const Diagnosis>;

/// What a step is compared with, in place of the graph before it.
struct Baseline {
  SubjectPtr subject;
  /// Absent for another file or a variant, whose matching step is taken as the user steps.
  std::optional<StepId> step_id;

  bool operator==(const Baseline&) const = default;
};

enum class OverlayKind : std::uint8_t { none, changes, error, time, bytes, partition, gain };

enum class NodeColumn : std::uint8_t { index, name, op, sizes, val_order, spec_order, change, dtype };

/// Which nodes the table keeps.
enum class NodeSieve : std::uint8_t { all, changed, val_differs, layout_changed, values_changed };

/// The nodes whose values one step changes, or why we cannot tell.
struct OtherValues {
  std::unordered_set<NodeId> nodes;
  std::string obstacle;
};

struct NodeQuery {
  std::string search;
  NodeSieve sieve = NodeSieve::all;
  bool shows_allocs = false;
  NodeColumn sort_by = NodeColumn::index;
  bool descending = false;

  bool operator==(const NodeQuery&) const = default;
};

/// Everything that a scene is made from.
struct SceneRequest {
  SubjectPtr subject;
  StepId step_id;
  std::optional<Baseline> baseline;
  DiagramOptions diagram;
  bool draws_before = false;
  NodeQuery query;
  OverlayKind overlay = OverlayKind::changes;
  bool dark = true;
  DiagnosisPtr diagnosis;
  std::optional<std::size_t> finding;
  RunViewPtr run;
  Breakpoints breakpoints;
  AccuracyViewPtr accuracy;
  std::shared_ptr<const OtherValues> other_values;

  bool operator==(const SceneRequest&) const = default;
};

/// The graph that a step is compared with.
struct Earlier {
  SubjectPtr subject;
  StepId step_id;
  GraphPtr graph;  ///< Null if there is none.
  std::string title;
  Lineage lineage = Lineage::shared;
};

Earlier earlier_than(const SubjectPtr& subject, StepId step_id, const std::optional<Baseline>& baseline);

struct NodeRow {
  const Node* node = nullptr;
  const Node* holder = nullptr;  ///< The delegate call or the branch that it is inside, if any.
  bool is_in_blob = false;       ///< Its id then means nothing outside that.
};

struct NodeRows {
  std::vector<NodeRow> rows;  ///< Those that the query takes, in its order.
  std::string problem;        ///< Why the query means nothing.
};

/// One step, ready to draw. Immutable.
struct StepScene {
  SceneRequest request;
  GraphPtr graph;
  std::string title;
  Earlier before;
  std::shared_ptr<const GraphDiff> diff;  ///< Null if there is nothing to compare with.
  DiagramPtr diagram;
  DiagramPtr diagram_before;  ///< Only if asked for.
  bool has_specs = false;
  int module_depth = 0;

  std::shared_ptr<const NodeRows> rows;
  std::shared_ptr<const std::vector<ChangeGroup>> change_groups;  ///< They point into `diff`.
  Marks marks;
  std::vector<NodeId> path;
  std::shared_ptr<const Overlay> overlay;
  Overlay changes_before;
  Overlay changes_after;

  [[nodiscard]] const Subject& subject() const { return *request.subject; }
  [[nodiscard]] StepId step_id() const { return request.step_id; }
  [[nodiscard]] const NodeChange* change_of(NodeId id) const { return diff ? diff->find_after(id) : nullptr; }
  [[nodiscard]] const Mark* mark_of(NodeId id) const;
};

using ScenePtr = std::shared_ptr<const StepScene>;

/// Takes from `previous`, which may be null, whatever has not changed. Returns null only if stopped.
ScenePtr make_scene(const SceneRequest& request, const ScenePtr& previous, const std::stop_token& stop = {});

GraphPalette graph_palette(bool dark);

}  // namespace dimscope
