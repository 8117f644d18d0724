#include "views/state/actions.hpp"

#include <utility>

#include "views/state/navigation.hpp"

namespace dimscope {

void Actions::push(Action action) { pending_.push_back(std::move(action)); }

void Actions::edit(action::Edit edit) { push(std::move(edit)); }

void Actions::select(NodeRef node, bool reveal) {
  edit([=](AppState& state) {
    if (reveal) {
      show_node(state, node);
    } else {
      state.selection = node;
      state.inside_delegate = {};
    }
  });
}

void Actions::go_to(StepId step_id) {
  edit([=](AppState& state) { go_to_step(state, step_id); });
}

void Actions::show_finding(std::size_t index) {
  edit([=](AppState& state) { dimscope::show_finding(state, index); });
}

std::vector<Action> Actions::take() { return std::exchange(pending_, {}); }

}  // namespace dimscope
