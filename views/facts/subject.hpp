#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/document.hpp"
#include "model/program/dataflow.hpp"
#include "model/program/program_graph.hpp"

namespace dimscope {

/// A node as it is at one step. A program's nodes have ids of their own, so an id alone is not enough.
struct NodeRef {
  StepId step_id;
  NodeId id{};

  bool operator==(const NodeRef&) const = default;
};

/// A node with the graph that holds it, which may be a subgraph.
struct Located {
  NodePtr node;
  GraphPtr graph;

  explicit operator bool() const { return node != nullptr; }
};

/// Looks in the subgraphs too.
Located locate(const GraphPtr& graph, NodeId id);

/// The branches, the body or the delegated part that a node of `graph` calls.
std::vector<GraphPtr> graphs_held_by(const Node& node, const Graph& graph);

/// The time that something took in an average run on a device.
struct Timing {
  std::string name;
  double seconds = 0;
  std::size_t instruction = 0;  ///< The first that had a part in it.
};

/// One method of a document, with what it takes to follow a node from its export to its instruction. Immutable.
class Subject {
 public:
  /// An empty name means "forward", else the first. `title` defaults to the file's name.
  Subject(DocumentPtr opened, std::string_view wanted_method, std::string shown_title = {});

  DocumentPtr document;
  std::string title;
  std::vector<std::string> method_names;
  std::string method_name;
  const Method* method = nullptr;  ///< Null if the document has no program for it.
  Dataflow flow;
  ProgramGraph program;
  std::vector<StepId> step_ids;        ///< This method's, in start order. Never empty.
  std::vector<double> device_seconds;  ///< For each instruction. Empty unless an ETDump was opened with the program.
  std::vector<Timing> device_kernels;  ///< Inside delegates, slowest first.

  [[nodiscard]] bool has_device_times() const { return !device_seconds.empty() || document->etdump != nullptr; }

  /// The program counts as one more step, after the trace's last.
  [[nodiscard]] StepId program_step() const { return StepId(labels_.size() - 1); }
  /// Null for the program.
  [[nodiscard]] const Step* step(StepId step_id) const;
  /// "SpecPropPass", "SpecPropPass#2", "program".
  [[nodiscard]] const std::string& label(StepId step_id) const { return labels_[step_id]; }
  [[nodiscard]] std::optional<StepId> step_labelled(std::string_view label) const;
  /// The program, else the last step of the method's own graph.
  [[nodiscard]] StepId last_step() const;
  /// The last step whose graph has both vals and specs, else `last_step`.
  [[nodiscard]] StepId opening_step() const;

  [[nodiscard]] GraphPtr graph(StepId step_id) const;
  /// Null for the program.
  [[nodiscard]] GraphPtr graph_before(StepId step_id) const;

  /// What `node` is at another step: itself, else the nearest node that it came from or became.
  [[nodiscard]] Located follow(NodeRef node, StepId step_id) const;
  /// The same in any snapshot of the trace.
  [[nodiscard]] Located follow_into(NodeRef node, const GraphPtr& snapshot) const;

  [[nodiscard]] std::optional<NodeRef> node_of_instruction(std::size_t instruction) const;
  [[nodiscard]] std::optional<NodeRef> node_of_value(ValueIndex value) const;
  [[nodiscard]] std::optional<std::size_t> instruction_of(NodeRef node) const;
  /// The name of the node that gives it.
  [[nodiscard]] std::string value_name(ValueIndex value) const;
  /// The node's first result in the program, or `no_value`.
  [[nodiscard]] ValueIndex value_of(NodeRef node) const;
  /// The graph in the blob of one of the program's delegate calls. Null if we cannot read it.
  [[nodiscard]] GraphPtr blob_of(NodeId call) const;

 private:
  using Relatives = std::unordered_map<NodeId, std::vector<NodeId>>;

  /// Each is read when it is first asked for.
  struct Blobs {
    std::mutex mutex;
    std::unordered_map<NodeId, GraphPtr> graphs;
  };

  void choose_method(std::string_view wanted);
  void list_steps();
  void index_lineage();
  void link_program();
  void name_program();
  [[nodiscard]] std::optional<NodeId> in_program(NodeRef node) const;

  std::vector<std::string> labels_;
  Relatives origins_;
  Relatives offspring_;
  std::unordered_map<NodeId, NodeId> emitted_as_;
  std::unordered_map<NodeId, NodeId> emitted_from_;
  std::shared_ptr<Blobs> blobs_ = std::make_shared<Blobs>();
};

using SubjectPtr = std::shared_ptr<const Subject>;

}  // namespace dimscope
