#pragma once

#include <optional>
#include <vector>

#include "model/base/target.hpp"
#include "model/finding.hpp"

namespace dimscope {

/// Whether the finding is an error that stops the compile or the run, and not a wrong value.
bool stops_the_work(const Observation& finding);

/// Sorts the findings, and makes the verdict of one method agree with them. A refusal by the runtime stands.
void settle_verdict(Diagnosis& diagnosis);

/// One diagnosis of several methods, each of which has its own name in `methods`. The first wins a tie for the worst.
Diagnosis combine(std::vector<Diagnosis> methods);

/// Adds a finding to the first of the diagnosis's methods, and settles the verdicts again.
void add_finding(Diagnosis& diagnosis, Finding finding);

/// That of a release which we do not model.
std::optional<Finding> doubt_release(Release release);

}  // namespace dimscope
