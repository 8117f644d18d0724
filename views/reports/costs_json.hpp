#pragma once

#include <vector>

#include "model/formats/json.hpp"
#include "views/facts/subject.hpp"
#include "views/facts/weights.hpp"

// What overview_tables.hpp shows, for scripts.

namespace dimscope {

/// Null unless the subject is a trace.
Json not_delegated_json(const Subject& subject);
/// One item for each arena. The subject must have a program.
Json peaks_json(const Subject& subject);
/// Null without an ETDump.
Json time_json(const Subject& subject);
Json weights_json(const std::vector<Weight>& weights);

}  // namespace dimscope
