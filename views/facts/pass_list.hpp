#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "views/facts/subject.hpp"

namespace dimscope {

struct PassFilter {
  std::string query;
  bool show_idle = false;
  bool shows_alike = false;  ///< Partitions with the same operators each have a row.
  std::set<StepId> collapsed;
  std::set<StepId> kept;  ///< Listed even if idle: the step in view, and those that findings name.

  bool operator==(const PassFilter&) const = default;
};

struct PassRow {
  StepId step_id;
  int depth = 0;
  bool has_children = false;
  /// Whether stepping stops here. It passes over a step whose own graph is shown, call by call, in the rows below it.
  bool is_stop = true;
  std::size_t alike = 0;  ///< The later partitions that have this one's operators, and no row.
};

/// The visible rows of the tree of passes.
std::vector<PassRow> list_passes(const Subject& subject, const PassFilter& filter);

/// Of the telling changes.
struct ChangeCounts {
  std::size_t added = 0;
  std::size_t removed = 0;
  std::size_t changed = 0;
};

/// One entry for each step of the trace. Incomplete if stopped.
std::vector<ChangeCounts> count_changes(const Subject& subject, const std::stop_token& stop);

}  // namespace dimscope
