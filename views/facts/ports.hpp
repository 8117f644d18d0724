#pragma once

#include <string>
#include <vector>

#include "views/facts/subject.hpp"

namespace dimscope {

/// An input or an output of a method.
struct Port {
  std::string name;
  ValueIndex value = no_value;
  std::string mutated_input;  ///< For an output that is only an input that the method has written to: that one's name.
};

// The subject must have a program.
std::vector<Port> inputs_of(const Subject& subject);
std::vector<Port> outputs_of(const Subject& subject);

}  // namespace dimscope
