#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "views/state/commands.hpp"
#include "views/state/navigation.hpp"

// What the files that fill the table of commands share.

namespace dimscope::commands {

using State = const AppState&;
using Test = Command::Test;
using Effect = std::function<Action(State)>;
using MoveKind = action::Move::Kind;

inline bool always(State) { return true; }
inline bool is_open(State state) { return state.subject != nullptr; }
inline bool has_scene(State state) { return state.scene != nullptr; }
inline bool has_program(State state) { return state.has_program(); }
inline bool has_trace(State state) { return state.subject && state.subject->document->trace; }
inline bool has_selection(State state) { return static_cast<bool>(state.selected()); }
inline bool has_instruction(State state) { return state.selected_instruction().has_value(); }
inline bool has_finding(State state) { return state.current_finding() != nullptr; }
inline bool has_tensor(State state) { return state.tensor && !state.tensor->panes.empty(); }
inline bool has_other_file(State state) { return state.baseline && state.baseline->subject != state.subject; }
inline bool has_fault(State state) { return state.has_program() && state.diagnosis && state.diagnosis->has_error(); }

inline Effect does(Action action) {
  return [action = std::move(action)](State) { return action; };
}
inline Effect edits(action::Edit edit) { return does(std::move(edit)); }
inline Effect cues(Cue cue) {
  return edits([cue](AppState& state) { state.cues.push_back(cue); });
}
inline Effect asks_for(FileUse use) {
  return edits([use](AppState& state) { state.file_wanted = use; });
}

template <class Set, class Item>
void toggle_member(Set& set, const Item& item) {
  if (!set.insert(item).second) set.erase(item);
}

class Table {
 public:
  /// Commands from here on go into this menu, below a separator.
  void group(std::string menu) {
    menu_ = std::move(menu);
    starts_group_ = true;
  }

  void add(std::string id, std::string label, std::string shortcut, Test enabled, Effect effect, Test checked = {}) {
    commands.push_back({std::move(id), menu_, std::move(label), std::move(shortcut), std::move(enabled),
                        std::move(effect), std::move(checked), std::exchange(starts_group_, false)});
  }

  /// `field` gives a reference to a part of the state, const or not.
  template <class Field, class Value>
  void choice(std::string id, std::string label, std::string shortcut, Test enabled, Field field, Value value) {
    add(std::move(id), std::move(label), std::move(shortcut), std::move(enabled),
        edits([=](AppState& state) { field(state) = value; }), [=](State state) { return field(state) == value; });
  }

  template <class Field>
  void flag(std::string id, std::string label, std::string shortcut, Test enabled, Field field) {
    add(std::move(id), std::move(label), std::move(shortcut), std::move(enabled),
        edits([=](AppState& state) { field(state) = !field(state); }), [=](State state) { return field(state); });
  }

  /// "Next" on `key` and "Previous" on Shift with it, for whatever `find` finds and `show` shows.
  template <class Find, class Show>
  void both_ways(const std::string& id, const std::string& noun, const std::string& key, Find find, Show show) {
    for (const Direction direction : {Direction::forward, Direction::back}) {
      const bool next = direction == Direction::forward;
      add(
          id + (next ? ".next" : ".previous"), (next ? "Next " : "Previous ") + noun, next ? key : "Shift+" + key,
          [=](State state) { return find(state, direction).has_value(); }, edits([=](AppState& state) {
            if (const auto found = find(state, direction)) show(state, *found);
          }));
    }
  }

  std::vector<Command> commands;

 private:
  std::string menu_;
  bool starts_group_ = false;
};

void add_view_commands(Table& table);
void add_run_commands(Table& table);

}  // namespace dimscope::commands
