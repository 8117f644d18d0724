#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/program/program.hpp"

namespace dimscope {

bool is_program_json(const nlohmann::json& json);

/// Reads flatc's JSON for a .pte, or the compiler's own. Weights are absent unless the JSON holds them inline.
Program read_program_json(nlohmann::json json);

/// The program in flatc's JSON, without its weights, delegate blobs and stack traces.
nlohmann::json structure_json(const Program& program);

}  // namespace dimscope
