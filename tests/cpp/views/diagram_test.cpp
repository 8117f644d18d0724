#include "views/layout/diagram.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "model/document.hpp"
#include "model/program/program_graph.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/sketch.hpp"
#include "views/layout/camera.hpp"
#include "views/layout/cards.hpp"

namespace dimscope {
namespace {

DiagramPtr diagram_of(std::string_view recording) {
  const DocumentPtr document = open_document(recorded(recording));
  const Method& method = document->program->method();
  return make_diagram(program_graph(method, analyse_dataflow(method)).graph);
}

/// The share of the rows that have a card in the fullest column.
double straightness(const Diagram& diagram) {
  std::map<double, double> columns;
  for (const Rect& box : diagram.layout.boxes) ++columns[box.centre().x];
  const double fullest =
      std::ranges::max_element(columns, {}, [](const auto& column) { return column.second; })->second;
  return fullest / static_cast<double>(diagram.layout.rows.size());
}

TEST_CASE("published architectures read as their block diagrams") {
  const struct {
    std::string_view name;
    std::size_t most_crossings;
    double most_columns;
  } cases[] = {
      {"resnet.et1.6.0", 0, 4}, {"mobilenet_v2.et1.6.0", 0, 4}, {"vit.et1.6.0", 4, 9}, {"llama.et1.6.0", 30, 16}};
  for (const auto& c : cases) {
    CAPTURE(c.name);
    const DiagramPtr diagram = diagram_of(c.name);
    CHECK(diagram->layout.crossings <= c.most_crossings);
    CHECK(diagram->layout.size.x < c.most_columns * card_size::width);
    CHECK(diagram->layout.rows.front().vertices.size() <= 2);
    CHECK(straightness(*diagram) > 0.9);
  }
}

TEST_CASE("every node of every recorded program is somewhere to click, or an operand of a card that is") {
  for (const auto& folder : std::filesystem::directory_iterator(fixture("models"))) {
    if (!exists(folder.path() / "model.pte")) continue;
    CAPTURE(folder.path());
    const DiagramPtr diagram = diagram_of(folder.path().filename().string());
    const auto is_lost = [&](const NodePtr& node) {
      const auto rect = diagram->rect_of(node->id);
      const auto hit = rect ? diagram->hit(rect->corner() + Point{5, 5}) : std::nullopt;
      const Card& card = diagram->cards[diagram->card_of_node[*diagram->graph->index_of(node->id)]];
      const NodePtr& owner = diagram->graph->nodes()[card.node];
      const bool is_its_operand = hit && hit->node == owner && std::ranges::contains(owner->inputs(), node->id);
      const bool is_member = std::ranges::contains(card.members, *diagram->graph->index_of(node->id));
      return !hit || (hit->node != node && !is_its_operand && !is_member);
    };
    CHECK(std::ranges::count_if(diagram->graph->nodes(), is_lost) == 0);
  }
}

TEST_CASE("a deep model is no wider than a shallow one, and its mask makes no thicket") {
  const DiagramPtr deep = make_diagram(transformer_graph(50'000));
  CHECK(deep->layout.size.x <= make_diagram(transformer_graph(500))->layout.size.x);
  CHECK(std::ranges::all_of(deep->layout.rows, [](const layered::Row& row) { return row.trunks.size() <= 3; }));
  CHECK(straightness(*deep) == 1);
}

TEST_CASE("a pass that changes only metadata moves nothing") {
  Sketch sketch;
  const NodeId last = sketch.transformer_layer(sketch.input(), sketch.weight());
  const DiagramPtr before = make_diagram(sketch.graph());
  sketch.set_order(last, {0, 2, 3, 1});
  sketch[last].name = std::string(100, 'n');
  CHECK(make_diagram(sketch.graph(), {}, {.previous = before.get()})->layout.boxes == before->layout.boxes);
}

TEST_CASE("the main path stays straight whatever the previous diagram suggests") {
  const GraphPtr graph = transformer_graph(300);
  Diagram previous = *make_diagram(graph);
  for (std::size_t card = 0; card < previous.cards.size(); card += 7) {
    previous.layout.boxes[card] = previous.layout.boxes[card].moved({card % 2 == 0 ? 900.0 : -900.0, 0}).grown(1);
  }
  CHECK(straightness(*make_diagram(graph, {}, {.previous = &previous})) == 1);
}

TEST_CASE("branches stay on their sides when a pass swaps operands") {
  Sketch sketch;
  const NodeId x = sketch.input();
  const NodeId left = sketch.call("sin", {x});
  const NodeId right = sketch.call("cos", {x});
  const NodeId sum = sketch.call("add", {left, right});
  const DiagramPtr before = make_diagram(sketch.graph());
  std::swap(sketch[sum].args[0], sketch[sum].args[1]);
  const auto in_order = [&](const DiagramPtr& diagram) {
    return diagram->rect_of(left)->left < diagram->rect_of(right)->left;
  };
  CHECK(in_order(before));
  CHECK_FALSE(in_order(make_diagram(sketch.graph())));
  CHECK(in_order(make_diagram(sketch.graph(), {}, {.previous = before.get()})));
}

TEST_CASE("modules fold into one card each, weights and all, and open again") {
  const GraphPtr graph = transformer_graph(100);
  CHECK(deepest_module(*graph) == 3);
  DiagramOptions options{.fold_depth = 2};
  const DiagramPtr folded = make_diagram(graph, options);
  std::vector<std::string> modules;
  for (const Card& card : folded->cards) modules.push_back(card.module);
  CHECK(modules == std::vector<std::string>{"", "", "layers.0", "layers.1", "layers.2", "layers.3", ""});

  REQUIRE(toggle_open(options, *folded->hit(folded->layout.boxes[3].centre())));
  CHECK(make_diagram(graph, options)->cards[3].module == "layers.1.block");
}

TEST_CASE("a focus shows the neighbourhood, and names what it leaves out") {
  const DiagramPtr diagram = make_diagram(chain_graph(100), {.focus = {NodeId{50}}, .focus_radius = 2});
  REQUIRE(diagram->cards.size() == 5);
  CHECK(diagram->cards.front().lines.at(0).node == 47);
  CHECK(diagram->cards.back().continues);
  CHECK_FALSE(diagram->rect_of(NodeId{47}));
}

TEST_CASE("a branch opens inside its node's card") {
  Sketch branch(100);
  const NodeId inner = branch.call("sin", {branch.input()});
  Sketch outer;
  const NodeId body = outer.weight();
  outer[body].kind = NodeKind::get_attr;
  outer[body].target = "true_graph";
  outer.subgraphs["true_graph"] = branch.graph();
  const NodeId cond = outer.call("cond", {outer.input(), body});

  DiagramOptions options;
  const DiagramPtr closed = make_diagram(outer.graph(), options);
  CHECK_FALSE(closed->rect_of(inner));
  REQUIRE(toggle_open(options, *closed->hit(closed->rect_of(cond)->corner() + Point{5, 5})));
  const DiagramPtr open = make_diagram(outer.graph(), options);
  const Rect rect = open->rect_of(inner).value();
  CHECK(open->rect_of(cond)->contains(rect.corner()));
  CHECK(open->rect_of(cond)->contains({rect.right, rect.bottom}));
  CHECK(open->hit(rect.centre())->node->id == inner);
}

TEST_CASE("the camera keeps a pinned node in its place on screen") {
  const GraphPtr graph = chain_graph(100);
  const NodeId node{60};
  const DiagramPtr whole = make_diagram(graph);
  const DiagramPtr part = make_diagram(graph, {.focus = {node}});
  Camera camera;
  camera.reveal(*whole, node);
  CHECK(camera.view().contains(whole->rect_of(node)->centre()));
  const Point place = camera.to_screen(whole->rect_of(node)->centre());
  camera.follow(*whole, *part, node);
  CHECK(camera.to_screen(part->rect_of(node)->centre()) == place);
}

}  // namespace
}  // namespace dimscope
