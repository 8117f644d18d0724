#include "model/diff/diff.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "model/diff/comparison.hpp"
#include "tests/support/sketch.hpp"

namespace dimscope {
namespace {

using Lines = std::vector<std::string>;

const MatchOptions separate{.lineage = Lineage::separate};

/// "added relu", "add args.1".
Lines outline(const GraphDiff& diff) {
  Lines lines;
  for (const NodeChange& change : diff.changes) {
    const std::string stem = change.node().name.substr(0, change.node().name.find('_'));
    if (change.fields.empty()) lines.push_back(std::string(name_of(change.kind)) + " " + stem);
    for (const FieldChange& field : change.fields) {
      if (!field.incidental) lines.push_back(stem + " " + field.field);
    }
  }
  return lines;
}

Lines outline(const Sketch& before, const Sketch& after, const MatchOptions& options = separate) {
  return outline(diff_graphs(*before.graph(), *after.graph(), options));
}

/// `edit` may put nodes between two layers.
Sketch transformer(std::uint32_t first_id, int layers, const std::function<NodeId(Sketch&, int, NodeId)>& edit = {}) {
  Sketch sketch(first_id);
  NodeId x = sketch.input();
  const NodeId mask = sketch.input();
  for (int layer = 0; layer < layers; ++layer) {
    x = sketch.transformer_layer(x, mask);
    if (edit) x = edit(sketch, layer, x);
  }
  sketch.output({x});
  return sketch;
}

/// The same nodes in a random order that still puts inputs first.
GraphPtr reordered(const Graph& graph, unsigned seed) {
  std::mt19937 random(seed);
  std::map<NodeId, double> time;
  for (const NodePtr& node : graph.nodes()) {
    double& own = time[node->id];
    for (const NodeId input : node->inputs()) own = std::max(own, time[input]);
    if (node->role != InputRole::user_input) own += std::uniform_real_distribution(0.1, 1.0)(random);
  }
  std::vector<NodePtr> nodes = graph.nodes();
  std::ranges::stable_sort(nodes, {}, [&](const NodePtr& node) { return time[node->id]; });
  return std::make_shared<const Graph>(std::move(nodes));
}

TEST_CASE("other names, ids and places are no change") {
  const GraphPtr before = transformer(0, 3).graph();
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const GraphDiff diff = diff_graphs(*before, *reordered(*transformer(7, 3).graph(), seed), separate);
    CHECK(outline(diff) == Lines{});
    CHECK(diff.matching.size() == before->size());
  }
}

TEST_CASE("a node inserted among identical layers is the only one added") {
  for (int where = 0; where < 5; ++where) {
    CAPTURE(where);
    const auto insert = [&](Sketch& sketch, int layer, NodeId x) {
      return layer == where ? sketch.call("clone", {x}) : x;
    };
    CHECK(outline(transformer(0, 6), transformer(3, 6, insert)) == Lines{"added clone", "norm args.0", "add args.0"});
    CHECK(outline(transformer(3, 6, insert), transformer(0, 6)) == Lines{"removed clone", "norm args.0", "add args.0"});
  }
}

TEST_CASE("a node inserted after every layer leaves the layers matched") {
  const auto insert = [](Sketch& sketch, int, NodeId x) { return sketch.call("clone", {x}); };
  const GraphDiff diff = diff_graphs(*transformer(0, 2000).graph(), *transformer(5, 2000, insert).graph(), separate);
  CHECK(diff.count(ChangeKind::added) == 2000);
  CHECK(diff.count(ChangeKind::removed) == 0);
  CHECK(diff.count(ChangeKind::changed) == 2 * 1999 + 1);
}

TEST_CASE("a chain and a fan of identical nodes match in full") {
  CHECK(diff_graphs(*chain_graph(50'000), *chain_graph(50'000), separate).empty());
  CHECK(diff_graphs(*fan_graph(50'000), *fan_graph(50'000), separate).empty());
}

TEST_CASE("swapped operands and a replaced operator are changes to that node") {
  const auto sketch = [](const std::string& op, bool swapped) {
    Sketch graph;
    const NodeId x = graph.input();
    const NodeId a = graph.call("conv", {x, graph.weight("first")});
    const NodeId b = graph.call("conv", {x, graph.weight("second")});
    graph.output({graph.call(op, swapped ? std::vector{b, a} : std::vector{a, b})});
    return graph;
  };
  CHECK(outline(sketch("sub", false), sketch("sub", true)) == Lines{"sub args.0", "sub args.1"});
  CHECK(outline(sketch("sub", false), sketch("div", false)) == Lines{"div target"});
}

TEST_CASE("within one compile, ids outrank structure") {
  Sketch before;
  const NodeId x = before.input();
  const NodeId first = before.call("relu", {x});
  const NodeId second = before.call("relu", {x});
  const NodeId output = before.output({first, second});
  Sketch after = before;
  std::swap(after[output].args[0], after[output].args[1]);
  after[first].name = "renamed";
  CHECK(outline(before, after, {}) == Lines{"output args.0", "output args.1"});
}

TEST_CASE("fields are reported with their numbers") {
  Sketch before;
  const NodeId clone = before.call("clone", {before.input()});
  before.set_order(clone, {0, 2, 3, 1});
  Sketch after = before;
  const auto fields = [&] { return diff_graphs(*before.graph(), *after.graph()).changes.at(0).fields; };

  SUBCASE("a dim order, which its strides only follow") {
    after.set_order(clone, {0, 1, 2, 3});
    CHECK(fields().at(0).before.numbers == Dims{0, 2, 3, 1});
    CHECK(describe(fields().at(0)) == "val.dim_order (0,2,3,1) -> (0,1,2,3)");
    CHECK(fields().at(1).incidental);
  }
  SUBCASE("a dim order that differs only over a dim of size 1") {
    after.set_order(clone, {2, 0, 3, 1});
    CHECK(fields().at(0).remark == "same bytes");
  }
  SUBCASE("a val that is dropped") {
    after[clone].val = {};
    CHECK(describe(fields().at(0)) == "val float32 [1,4,8,8] -> none");
  }
  SUBCASE("a backend's key") {
    after[clone].extras["XNN_NHWC_NODE"] = "True";
    CHECK(describe(fields().at(0)) == "extras.XNN_NHWC_NODE none -> True");
  }
}

TEST_CASE("weights are compared by value") {
  const auto remark = [](std::string_view bytes, const DimOrder& order) {
    Sketch before;
    const NodeId weight = before.weight();
    const auto source = [](std::string_view text, const DimOrder& of) -> DataSource {
      return [=](const Node&) { return make_array(DType::uint8, {2, 2}, of, Bytes::copy_of(text)); };
    };
    before[weight].val = Val::of({DType::uint8, {2, 2}, {2, 1}, 0, {0, 1}});
    Sketch after = before;
    after[weight].val = Val::of({DType::uint8, {2, 2}, strides_for(Dims{2, 2}, order), 0, order});
    const GraphDiff diff =
        diff_graphs(*before.graph(), *after.graph(), {Lineage::separate, source("abcd", {0, 1}), source(bytes, order)});
    return diff.empty() ? "no change" : diff.changes[0].fields[0].field + ": " + diff.changes[0].fields[0].remark;
  };
  CHECK(remark("abcd", {0, 1}) == "no change");
  CHECK(remark("acbd", {1, 0}) == "val.dim_order: same values, permuted");
  CHECK(remark("acbd", {0, 1}) == "data: same values, permuted");
  CHECK(remark("abcx", {0, 1}) == "data: other values");
}

TEST_CASE("a change inside a branch names the branch") {
  const auto with_branch = [](const std::string& name, const std::string& op) {
    Sketch branch(100);
    branch.output({branch.call(op, {branch.input()})});
    Sketch outer;
    const NodeId body = outer.weight();
    outer[body].kind = NodeKind::get_attr;
    outer[body].target = name;
    outer.subgraphs[name] = branch.graph();
    outer.output({outer.call("cond", {body})});
    return outer.graph();
  };
  const GraphDiff diff = diff_graphs(*with_branch("true_graph_0", "sin"), *with_branch("submodule_0", "cos"), separate);
  CHECK(outline(diff) == Lines{"cos target"});
  CHECK(diff.changes.at(0).scope == "submodule_0");
}

TEST_CASE("a broken graph can be compared") {
  Sketch before;
  const NodeId relu = before.call("relu", {NodeId{1}, NodeId{99}});
  before.output({before.call("neg", {relu})});
  CHECK(outline(before, before) == Lines{});
  CHECK(outline(before, Sketch()) == Lines{"removed relu", "removed neg", "removed output"});
}

/// A compile of x -> relu, as its passes and the dim order that each leaves the relu in.
Document compile(const std::vector<std::pair<std::string, DimOrder>>& passes) {
  auto trace = std::make_shared<Trace>();
  trace->lanes.push_back({"forward", "forward"});
  GraphPtr graph = std::make_shared<const Graph>();
  for (const auto& [name, order] : passes) {
    Sketch sketch;
    sketch.set_order(sketch.call("relu", {sketch.input()}), order);
    trace->steps.push_back({.name = name, .before = graph, .after = sketch.graph()});
    graph = trace->steps.back().after;
  }
  return {.trace = trace};
}

TEST_CASE("two compiles part where the difference that lasts begins") {
  const DimOrder plain{0, 1, 2, 3};
  const DimOrder last{0, 2, 3, 1};
  const Document base = compile({{"export", plain}, {"A", plain}, {"B", plain}, {"C", plain}});
  const auto parts_at = [&](const Document& other) { return compare_documents(base, other).parts_at; };
  CHECK(parts_at(compile({{"export", plain}, {"Idle", plain}, {"A", plain}, {"C", plain}})).empty());
  CHECK(parts_at(compile({{"export", plain}, {"A", plain}, {"B", last}, {"C", last}})) == "B");
  CHECK(parts_at(compile({{"export", plain}, {"A", plain}, {"Mine", last}, {"B", last}, {"C", last}})) == "Mine");
  CHECK(parts_at(compile({{"export", plain}, {"A", last}, {"B", plain}, {"C", last}})) == "C");
  CHECK(parts_at(compile({{"export", plain}, {"A", last}, {"B", plain}, {"C", plain}})) == "A");
}

}  // namespace
}  // namespace dimscope
