#include "passes/snapshots/meanings.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "runtime/backends/backend.hpp"

namespace dimscope {
namespace {

bool compute_alike(const Graph& a, const Graph& b) {
  const auto same_node = [](const NodePtr& x, const NodePtr& y) {
    const bool same_target = x->kind != NodeKind::call || x->target == y->target;
    return x == y || (x->id == y->id && same_target && x->args == y->args && x->constant == y->constant &&
                      x->input_qparams == y->input_qparams && x->output_qparams == y->output_qparams);
  };
  const auto same_subgraph = [](const auto& x, const auto& y) { return compute_alike(*x.second, *y.second); };
  return &a == &b || (std::ranges::equal(a.nodes(), b.nodes(), same_node) &&
                      std::ranges::equal(a.subgraphs(), b.subgraphs(), same_subgraph));
}

/// Null if no backend has anything to say.
GraphPtr spelled_out(const Graph& graph, const Pipeline& pipeline) {
  GraphPtr spelled;
  for (const Backend* backend : all_backends()) {
    if (backend->spell_out == nullptr) continue;
    if (GraphPtr next = backend->spell_out(spelled ? *spelled : graph, pipeline)) spelled = std::move(next);
  }
  return spelled;
}

}  // namespace

Meanings::Meanings(const History& history) {
  std::set<std::string, std::less<>> passes_run;
  std::set<std::string, std::less<>> passes_asked_about;
  const Pipeline pipeline{history.trace().release, history.first_graph(), [&](std::string_view pass) {
                            if (!passes_asked_about.contains(pass)) passes_asked_about.emplace(pass);
                            return passes_run.contains(pass);
                          }};
  auto next_pass = history.passes().begin();
  for (const SnapshotId at : history.snapshots()) {
    bool is_new = at == 0 || &history.snapshot(at) != &history.snapshot(at.previous());
    for (; at > 0 && next_pass != history.passes().end() && *next_pass <= history.step_id(link_into(at)); ++next_pass) {
      const std::string& name = history.trace().steps[*next_pass].name;
      if (passes_run.insert(name).second && passes_asked_about.contains(name)) is_new = true;
    }
    Meaning& meaning = meanings_.emplace_back(is_new ? Meaning{&history.snapshot(at)} : Meaning(meanings_.back()));
    try {
      if (is_new) meaning.owned = spelled_out(*meaning.graph, pipeline);
      if (meaning.owned) meaning.graph = meaning.owned.get();
    } catch (const std::exception& error) {
      meaning.obstacle = error.what();
    }
  }
}

bool Meanings::is_kept_by(LinkId link) const {
  return obstacle(start_of(link)) == obstacle(end_of(link)) &&
         compute_alike(graph(start_of(link)), graph(end_of(link)));
}

bool users_pass_edits(const History& history) {
  for (const LinkId link : history.links()) {
    if (history.is_users(link) && !compute_alike(history.snapshot(start_of(link)), history.snapshot(end_of(link)))) {
      return true;
    }
  }
  return false;
}

}  // namespace dimscope
