#include "model/trace/etdump.hpp"

#include <memory>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

Node node_for(const DeviceCall& call, std::size_t position) {
  Node node{.id = static_cast<NodeId>(position),
            .name = fmt::format("{}_{}", call.name.substr(0, call.name.find('.')), call.instruction),
            .target = call.name};
  node.extras = {{"instruction", std::to_string(call.instruction)}, {"ticks", std::to_string(call.ticks)}};
  for (const DeviceValue& value : call.values) node.val.items.push_back(value.layout);
  node.val.present = !call.values.empty();
  node.val.is_tuple = call.values.size() > 1;
  return node;
}

}  // namespace

Trace as_trace(const EtDump& dump) {
  std::vector<NodePtr> nodes;
  if (!dump.runs.empty()) {
    for (const DeviceCall& call : dump.runs.front().calls) {
      nodes.push_back(std::make_shared<const Node>(node_for(call, nodes.size())));
    }
  }
  const auto graph = std::make_shared<const Graph>(std::move(nodes));
  Trace trace{.release = newest_release, .lanes = {{.name = "forward", .method = "forward"}}};
  trace.steps.push_back({.name = "run on the device", .before = graph, .after = graph, .kind = StepKind::stage});
  trace.stopped =
      "an ETDump holds timings and values but no program; to check them, use `dimscope run MODEL.pte --etdump FILE`";
  return trace;
}

}  // namespace dimscope
