#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "passes/accuracy/accuracy.hpp"
#include "views/reports/page.hpp"

namespace dimscope {

/// The outputs, the layers that gain most, and what to keep in float.
std::string accuracy_text(const Accuracy& accuracy);
/// The keys to add to a report.
nlohmann::json accuracy_json(const Accuracy& accuracy);
std::vector<page::Block> accuracy_blocks(const Accuracy& accuracy);

/// "12.3 dB", or a dash.
std::string decibels_text(std::optional<double> decibels);
/// "14.2 dB, top-1 agrees in 87%".
std::string output_text(const OutputAccuracy& output);
/// What the figures are of, and on which inputs.
std::string accuracy_caption(const Accuracy& accuracy);
/// One sentence on what to keep in float.
std::string plan_text(const Accuracy& accuracy);

}  // namespace dimscope
