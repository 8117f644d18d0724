#pragma once

#include <string>
#include <vector>

#include "model/diff/change_groups.hpp"
#include "views/reports/page.hpp"

// What the reports of a diagnosis and of a comparison have in common.
namespace dimscope {

/// "float32 [1,16,8,8] (0,2,3,1)", or nothing for a node that yields no tensor.
std::string result_text(const Node& node);

/// "1 added, 0 removed, 3 changed".
std::string change_counts(const GraphDiff& diff);

/// "add_3", "add_3 and 11 more".
std::string nodes_text(const ChangeGroup& group);

/// A table of the telling groups, and a folded one of the rest. Each row leads to its first node at `step`.
std::vector<page::Block> change_tables(const std::string& caption, const GraphDiff& diff, const std::string& step);

/// The nodes and their neighbours; all of a small graph.
page::Drawing drawing_round(std::string caption, const GraphPtr& graph, std::vector<NodeId> nodes);

}  // namespace dimscope
