#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/platform.hpp"
#include "runtime/backends/backend.hpp"
#include "tests/support/paths.hpp"

// The blobs are real backends': see tests/recorders/record_blobs.py.

namespace dimscope {
namespace {

GraphPtr graph_in(const std::string& backend, const std::string& name) {
  return delegate_graph({}, {.backend = backend, .blob = map_file(fixture("blobs/" + name))});
}

const Node& first_call_of(const Graph& graph, std::string_view target) {
  const auto found = std::ranges::find(graph.nodes(), target, &Node::target);
  REQUIRE(found != graph.nodes().end());
  return **found;
}

TEST_CASE("a TOSA blob opens as a graph, with its channels last and its zero points as numbers") {
  const GraphPtr graph = graph_in("TOSABackend", "inverted_residual.tosa_int8.tosa");
  const Node& depthwise = first_call_of(*graph, "tosa::DEPTHWISE_CONV2D");
  CHECK(depthwise.spec.tensor()->dtype == DType::int32);
  CHECK(depthwise.spec.tensor()->sizes == Dims{1, 9, 10, 12});
  CHECK(depthwise.arg("pad")->integers() == Dims{1, 1, 1, 1});
  CHECK(*depthwise.arg("input_zp") == Argument{std::int64_t{-128}});  // It follows a ReLU6.
  CHECK(graph->find(*depthwise.arg("weight")->get<NodeId>())->spec.tensor()->sizes == Dims{3, 3, 12, 1});
}

TEST_CASE("a Vulkan blob opens as a graph, with each tensor's storage and packing") {
  const GraphPtr graph = graph_in("VulkanBackend", "pools.vulkan.vulkan");
  const Node& pool = first_call_of(*graph, "aten::avg_pool2d");
  CHECK(pool.arg("kernel_size")->integers() == Dims{3, 3});
  CHECK(pool.spec.tensor()->sizes == Dims{1, 4, 5, 5});
  CHECK(pool.extras.at("storage") == "3D texture");
  CHECK(pool.extras.at("packing") == "channels");
}

}  // namespace
}  // namespace dimscope
