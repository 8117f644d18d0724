#pragma once

#include <cstddef>
#include <vector>

#include "model/base/target.hpp"
#include "model/finding.hpp"
#include "model/program/program.hpp"
#include "model/trace/etdump.hpp"
#include "runtime/inputs.hpp"

namespace dimscope {

/// Where a device's values and ours part, or why that cannot be told.
struct DeviceDifference : Observation {
  enum class How : std::uint8_t { no_values, mispredicted, at_first_value, at_later_value };

  How how = How::no_values;
  std::optional<DimOrder> true_order;  ///< If the values are right, and lie in this order.
};

/// Fails if the call cannot have been an instruction of `method`.
void expect_same_program(const Method& method, const DeviceCall& call);

/// Runs `method` on the inputs that the device had, one set for each of the dump's runs, and holds every value that the
/// device logged against ours. Adds the first place where they part to `diagnosis`, and returns how many values agreed
/// before it. Fails if the dump is of another program.
std::size_t compare_with_device(const Program& program, const Method& method, const Target& target,
                                const std::vector<Inputs>& calls, const EtDump& dump, Diagnosis& diagnosis);

}  // namespace dimscope
