#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/graph/graph.hpp"
#include "model/program/dataflow.hpp"
#include "model/program/program.hpp"

namespace dimscope {

/// A method as the graph type that passes use, so that every view works on a .pte.
/// Nodes have a spec and no val, static views are nodes, and an instruction with several results feeds getitem nodes.
/// Ids are the nodes' indices.
struct ProgramGraph {
  GraphPtr graph;
  std::vector<NodeId> node_of_instruction;
  std::vector<std::optional<NodeId>> node_of_value;  ///< The node that first defines each value.
  std::vector<std::int32_t> instruction_of_node;     ///< -1 for placeholders, static views and the output.
  std::vector<ValueIndex> value_of_node;             ///< The first result, or `no_value`.
};

ProgramGraph program_graph(const Method& method, const Dataflow& flow);

/// The name of an instruction's node, without building the graph: "add_2" for an add at instruction 2.
std::string instruction_node_name(const Method& method, std::size_t instruction);

}  // namespace dimscope
