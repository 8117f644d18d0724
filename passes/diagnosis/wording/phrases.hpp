#pragma once

#include <string>

#include "passes/diagnosis/blame/cause.hpp"

// What the files of this folder share.

namespace dimscope {

inline constexpr std::string_view correct_the_pass = "correct the pass, or leave it out";
inline constexpr std::string_view report_it = "report it to ExecuTorch";
inline constexpr std::string_view report_with_trace = "report it to ExecuTorch with this trace";

/// "MemoryFormatOpsPass (pass 16 of 31)".
std::string describe(const History& history, StepId step);
std::string describe(const History& history, LinkId link);

/// The cause's link or step, with "most likely" before it unless it is certain.
std::string culprit(const Cause& cause, const History& history);

/// "fixed in ExecuTorch 1.2.0".
std::string fixed_in(Release release);

void point_at(Finding& finding, const Node& node);

/// Points the finding at the link's step and, if given, at the node as that step left it.
void point_at(Finding& finding, const History& history, LinkId link, const Node* node = nullptr);

/// Gives the finding the cause's kind, and points it at the step to blame if there is one.
void attribute(Finding& finding, const Cause& cause, const Evidence& evidence);

/// Names the cause's suspects, if it has any, and takes the blame off the likeliest.
void name_suspects(Finding& finding, const Cause& cause, const Trace& trace);

/// Of the flaw and the others of its kind that the same link left.
Finding flaw_finding(const Audit& audit, const Flaw& flaw);

/// Words the cause and the next step of a finding that follows from wrong metadata.
void tell_of_flaw(Finding& finding, const Audit& audit, const Flaw& flaw);

/// The same where it follows from a layout.
void tell_of_layout(Finding& finding, const Origin& origin, const Evidence& evidence);

}  // namespace dimscope
