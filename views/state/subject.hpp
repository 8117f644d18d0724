#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/document.hpp"
#include "model/program/dataflow.hpp"
#include "model/program/program_graph.hpp"

namespace dimscope {

/// A step of the trace, by its index. The index after the last step is the program.
using Stage = std::size_t;

/// A node as it is at one stage. A program's nodes have ids of their own, so an id alone is not enough.
struct NodeRef {
  Stage stage = 0;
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
  std::vector<Stage> stages;           ///< This method's, in start order. Never empty.
  std::vector<double> device_seconds;  ///< For each instruction. Empty unless an ETDump was opened with the program.

  [[nodiscard]] bool has_device_times() const { return !device_seconds.empty() || document->etdump != nullptr; }

  [[nodiscard]] Stage program_stage() const { return labels_.size() - 1; }
  /// Null for the program.
  [[nodiscard]] const Step* step(Stage stage) const;
  /// "SpecPropPass", "SpecPropPass#2", "program".
  [[nodiscard]] const std::string& label(Stage stage) const { return labels_[stage]; }
  [[nodiscard]] std::optional<Stage> stage_labelled(std::string_view label) const;
  /// The program, else the last step of the method's own graph.
  [[nodiscard]] Stage last_stage() const;

  [[nodiscard]] GraphPtr graph(Stage stage) const;
  /// Null for the program.
  [[nodiscard]] GraphPtr graph_before(Stage stage) const;

  /// What `node` is at another stage: itself, else the nearest node that it came from or became.
  [[nodiscard]] Located follow(NodeRef node, Stage stage) const;
  /// The same in any snapshot of the trace.
  [[nodiscard]] Located follow_into(NodeRef node, const GraphPtr& snapshot) const;

  [[nodiscard]] std::optional<NodeRef> node_of_instruction(std::size_t instruction) const;
  [[nodiscard]] std::optional<NodeRef> node_of_value(ValueIndex value) const;
  [[nodiscard]] std::optional<std::size_t> instruction_of(NodeRef node) const;
  /// The node's first result in the program, or `no_value`.
  [[nodiscard]] ValueIndex value_of(NodeRef node) const;

 private:
  using Relatives = std::unordered_map<NodeId, std::vector<NodeId>>;

  void choose_method(std::string_view wanted);
  void list_stages();
  void index_lineage();
  void link_program();
  [[nodiscard]] std::optional<NodeId> in_program(NodeRef node) const;

  std::vector<std::string> labels_;
  Relatives origins_;
  Relatives offspring_;
  std::unordered_map<NodeId, NodeId> emitted_as_;
  std::unordered_map<NodeId, NodeId> emitted_from_;
};

using SubjectPtr = std::shared_ptr<const Subject>;

}  // namespace dimscope
