#pragma once

#include <vector>

#include "model/finding.hpp"
#include "passes/accuracy/device.hpp"
#include "passes/diagnosis/detect/meta_changes.hpp"
#include "passes/diagnosis/detect/shared_state.hpp"
#include "passes/snapshots/exported_sizes.hpp"

// Findings that carry their own explanation, so that there is no culprit to look for.

namespace dimscope {

Finding word(const SizeBreach& breach);
Finding word(const StateGap& gap);
Finding word(const DeviceDifference& difference);
Finding word(const std::vector<LayoutChange>& changes, const History& history, LinkId link);
Finding word_dropouts(const std::vector<const Node*>& dropouts);
Finding word_weight_in_doubt(const Method& method, ValueIndex weight);
Finding word_missing_example();
/// The installed runtime did something else than `predicted`.
Finding word_overruled(Verdict predicted);

/// Among the finding's consequences.
void add_as_following(Finding& finding, const Finding& later);

/// Adds `dimscope fix` to the finding's next step.
void advise_fix(Finding& finding);

}  // namespace dimscope
