#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "passes/accuracy/accuracy.hpp"
#include "passes/accuracy/half_precision.hpp"

namespace dimscope {

/// A note for a healthy model.
Finding word(const Accuracy& accuracy, const History& history);
Finding word(const HalfOverflow& overflow, const History& history);

/// "+4.2 dB".
std::string gain_text(double gain);
/// "16 given inputs".
std::string describe_samples(const Accuracy& accuracy);
/// "3 of the 84 channels along dim 1 are constant".
std::string describe(const DeadChannels& dead);
/// "outlier in a weight".
std::string_view name_of(Reason reason);
/// The name of its reason, and then the figures behind that.
std::string describe_reason(const LayerAccuracy& layer);
/// "weight", "input relu".
std::string describe(const RoundedTensor& tensor);
/// A module's path, which for the model itself is empty.
std::string module_label(const std::string& module);

/// What to put in the script, a line for the quantizer and one for `quantize_`. Empty if we do not know how to say it.
std::vector<std::string> python_for(const FloatPlan& plan);

}  // namespace dimscope
