#pragma once

// Heavy: include this from source files only.
#include <cstdint>

#include "model/formats/json.hpp"
#include "model/graph/graph.hpp"

namespace dimscope {

/// Whether this is an ExportedProgram, as a .pt2 or an ETRecord holds one.
bool is_graph_json(const Json& json);

/// Reads the graphs of one document, giving each node an id of its own.
class GraphJsonReader {
 public:
  explicit GraphJsonReader(Release release) : release_(release) {}

  /// The graph with its placeholder, getitem and output nodes, which the JSON leaves out. A weight's `constant` is
  /// `constant_prefix` and its qualified name. If this graph was lowered from `exported`, lineage refers to that.
  GraphPtr read(const Json& exported_program, const std::string& constant_prefix = {}, const Graph* exported = nullptr);

 private:
  friend class GraphAssembler;

  Release release_;
  std::uint32_t next_id_ = 0;
};

}  // namespace dimscope
