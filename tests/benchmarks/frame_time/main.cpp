// Times the layout, the diff and the canvas on large graphs, and prints Markdown tables.
//
//     build/benchmark_frame_time [PROGRAM.pte | TRACE.json]...
//
// For a trace it times each step from one pass to the next: the diff and the new layout.
#include <algorithm>
#include <ctime>
#include <string>
#include <vector>

#include "model/base/text.hpp"
#include "model/diff/comparison.hpp"
#include "model/methods.hpp"
#include "model/program/program_graph.hpp"
#include "tests/cpp/canvas/headless_canvas.hpp"
#include "tests/support/sketch.hpp"

namespace dimscope {
namespace {

/// In processor time, which other work on the machine hardly changes.
template <class Work>
double milliseconds(Work&& work) {
  const std::clock_t start = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

struct Slowest {
  double time = 0;
  double zoom = 0;
};

/// The median frame while panning, at the zoom where that is slowest. Every node is shaded, and one in 100 marked.
Slowest slowest_frame(const DiagramPtr& diagram) {
  constexpr int frames = 15;
  HeadlessCanvas canvas(diagram, {2560, 1440});
  const std::vector<NodePtr>& nodes = diagram->graph->nodes();
  const Overlay overlay = bytes_overlay(*diagram->graph, GraphPalette::dark());
  Marks marks;
  for (std::size_t i = 0; i < nodes.size(); i += 100) marks[nodes[i]->id] = {MarkKind::error, "refused"};
  canvas.decorations = {.selected = nodes[nodes.size() / 2]->id, .marks = &marks, .overlay = &overlay};

  Slowest slowest;
  for (int step = 0; step < 60; ++step) {
    canvas.camera.zoom = 3 * std::pow(0.83, step);
    std::vector<double> times;
    for (int frame = 0; frame < frames; ++frame) {
      canvas.camera.centre = {diagram->layout.size.x / 2, diagram->layout.size.y * (frame + 0.5) / frames};
      times.push_back(milliseconds([&] { canvas.frame(); }));
    }
    std::ranges::sort(times);
    if (times[frames / 2] > slowest.time) slowest = {times[frames / 2], canvas.camera.zoom};
  }
  return slowest;
}

void time_graph(const std::string& name, const GraphPtr& graph) {
  DiagramPtr diagram;
  const double layout = milliseconds([&] { diagram = make_diagram(graph); });
  const double diff = milliseconds([&] { diff_graphs(*graph, *graph, {.lineage = Lineage::separate}); });
  const Slowest frame = slowest_frame(diagram);
  fmt::print("| {} | {} | {:.0f} ms | {:.0f} ms | {:.2f} ms | {:.3g} |\n", name, graph->size(), layout, diff,
             frame.time, frame.zoom);
}

void time_steps(const Document& document) {
  DiagramPtr diagram;
  std::vector<double> times;
  for (const Link& link : document.trace->history(method_lane(*document.trace, {}))) {
    times.push_back(milliseconds([&] {
      change_overlay(diff_graphs(*link.before, *link.after), Side::after, GraphPalette::dark());
      diagram = make_diagram(link.after, {}, {.previous = diagram.get()});
    }));
  }
  std::ranges::sort(times);
  fmt::print(
      "\n| Trace | Nodes | Median step | Slowest step |\n|---|--:|--:|--:|\n| {} | {} | {:.1f} ms | {:.1f} ms |\n",
      document.path.filename().string(), diagram->graph->size(), times[times.size() / 2], times.back());
}

void time_all(const std::vector<DocumentPtr>& documents) {
  fmt::print("| Graph | Nodes | Layout | Diff by structure | Slowest frame | At zoom |\n|---|--:|--:|--:|--:|--:|\n");
  for (const int nodes : {5'000, 50'000}) {
    time_graph("chain", chain_graph(nodes));
    time_graph("fan", fan_graph(nodes));
    time_graph("transformer", transformer_graph(nodes));
  }
  for (const DocumentPtr& document : documents) {
    if (document->trace) continue;
    const Method& method = document->program->method();
    time_graph(document->path.filename().string(), program_graph(method, analyse_dataflow(method)).graph);
  }
  for (const DocumentPtr& document : documents) {
    if (document->trace) time_steps(*document);
  }
}

}  // namespace
}  // namespace dimscope

int main(int argc, char** argv) {
  std::vector<dimscope::DocumentPtr> documents;
  for (int i = 1; i < argc; ++i) documents.push_back(dimscope::open_document(argv[i]));
  dimscope::time_all(documents);
}
