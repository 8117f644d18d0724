// Times the window with no screen: stepping through the passes of TRACE, and building frames of PROGRAM.
// window_speed.py runs it. Each line of its output is a row of that script's table.

#include <fmt/format.h>
#include <imgui.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include "app/window/shell/shell.hpp"
#include "model/base/error.hpp"
#include "views/state/commands.hpp"

namespace dimscope {
namespace {

class Session {
 public:
  explicit Session(const char* file) {
    controller_.apply(action::UseFile{FileUse::open, file});
    settle();
    if (!state().scene) fail("{}", state().banner->text);
  }

  [[nodiscard]] const AppState& state() const { return controller_.state(); }
  [[nodiscard]] bool can(std::string_view id) const { return command(id).enabled(state()); }
  void frame() { shell_.frame(); }
  /// Until the frame that shows the command's whole effect is built.
  void run(std::string_view id) {
    controller_.apply(command(id).action(state()));
    settle();
  }
  bool try_to(std::string_view id) {
    const bool is_enabled = can(id);
    if (is_enabled) run(id);
    return is_enabled;
  }
  void select(std::optional<NodeId> id) {
    controller_.apply(action::Edit{[id](AppState& edited) {
      edited.selection = id.transform([&](NodeId node) { return NodeRef{edited.step_id, node}; });
    }});
    settle();
  }

 private:
  void settle() {
    controller_.drain();
    frame();
  }

  Controller controller_{{}};
  Shell shell_{controller_};
};

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void print_row(const std::string& what, const std::vector<double>& times, int target) {
  fmt::print("| {} | {:.1f} ms | {:.1f} ms | under {} ms |\n", what, median(times), std::ranges::max(times), target);
}

void time_passes(const char* trace) {
  Session session(trace);
  session.run("match.previous");
  while (session.can("pass.previous")) session.run("pass.previous");
  std::vector<double> times;
  std::size_t most_nodes = 0;
  while (session.can("pass.next")) {
    times.push_back(milliseconds([&] { session.run("pass.next"); }));
    most_nodes = std::max(most_nodes, session.state().scene->graph->size());
  }
  if (times.empty()) fail("{} has no passes", trace);
  print_row(fmt::format("Next pass, {} passes of up to {} nodes", times.size(), most_nodes), times, 50);
}

double frame_time(Session& session) {
  std::vector<double> times(21);
  for (double& time : times) time = milliseconds([&] { session.frame(); });
  return median(times);
}

/// With every row of the layouts, and the overview.
void time_tabs(const char* trace) {
  Session session(trace);
  std::vector<double> times;
  for (const char* id : {"view.layouts", "layouts.all", "view.overview"}) {
    session.try_to(id);
    times.push_back(frame_time(session));
  }
  print_row("A frame of the trace's layouts or overview", times, 4);
}

/// The last node needs all the others computed.
void time_values(const char* trace) {
  Session session(trace);
  session.run("view.tensor");
  std::vector<double> times;
  do {
    const NodeId last = session.state().scene->graph->output()->inputs().front();
    times.push_back(milliseconds([&] { session.select(last); }));
    if (session.state().tensor->panes.empty()) fail("no value at {}", session.state().scene->title);
    session.select(std::nullopt);
  } while (session.try_to("pass.previous"));
  print_row(fmt::format("The last node's value, at each of {} passes", times.size()), times, 1000);
}

void time_frames(const char* program) {
  constexpr int zoom_levels = 45;
  Session session(program);
  const std::size_t nodes = session.state().scene->graph->size();
  session.run("match.previous");
  session.run("graph.fit");
  std::vector<double> times;
  for (int level = 0; level < zoom_levels; ++level) {
    times.push_back(frame_time(session));
    session.run("graph.zoom_in");
  }
  print_row(fmt::format("A frame of the graph, {} nodes, at each zoom", nodes), times, 4);
  times.clear();
  for (const char* tab : {"view.nodes", "view.layouts", "view.program", "view.memory", "view.overview"}) {
    session.run(tab);
    times.push_back(frame_time(session));
  }
  print_row("A frame of each of its other tabs", times, 4);
}

void with_context(void (*measure)(const char*), const char* file) {
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {2560, 1440};
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures | ImGuiBackendFlags_RendererHasVtxOffset;
  measure(file);
  ImGui::DestroyContext();
}

}  // namespace
}  // namespace dimscope

int main(int argc, char** argv) {
  using namespace dimscope;
  try {
    if (argc < 3) fail("usage: benchmark_window_frames TRACE PROGRAM [TRACE_FOR_VALUES]");
    with_context(time_passes, argv[1]);
    with_context(time_tabs, argv[1]);
    with_context(time_frames, argv[2]);
    if (argc > 3) with_context(time_values, argv[3]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
