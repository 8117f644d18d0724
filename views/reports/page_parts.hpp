#pragma once

#include <string>
#include <vector>

#include "model/diff/diff.hpp"
#include "views/reports/page.hpp"

// What the reports of a diagnosis and of a comparison have in common.
namespace dimscope {

/// "float32 [1,16,8,8] (0,2,3,1)", or nothing for a node that yields no tensor.
std::string result_text(const Node& node);

/// The node's name, after that of the subgraph that holds it.
std::string scoped_name(const NodeChange& change);

/// Whether a reader cares: a node came or went, or changed in more than bookkeeping.
bool is_notable(const NodeChange& change);

/// "1 added, 0 removed, 3 changed".
std::string change_counts(const GraphDiff& diff);

/// A row for each changed field. Where there are too many, the nodes in `first` and then the notable ones are kept.
page::Table changes_table(std::string caption, const GraphDiff& diff, const std::vector<NodeId>& first = {});

/// The nodes and their neighbours; all of a small graph.
page::Drawing drawing_round(std::string caption, const GraphPtr& graph, std::vector<NodeId> nodes);

}  // namespace dimscope
