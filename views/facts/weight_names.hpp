#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "model/trace/trace.hpp"

namespace dimscope {

/// Finds in a trace the names of weights that a delegate stores under a number or a hash.
class WeightNames {
 public:
  /// With no trace, it knows no names.
  explicit WeightNames(const Trace* trace);

  /// Of a weight with these bytes, in any order. Empty if there is none.
  std::string by_contents(const Bytes& contents);
  /// Of the placeholder of that name.
  [[nodiscard]] std::string by_node(const std::string& name) const;
  /// The module of the node that has this debug handle.
  [[nodiscard]] std::string module_at(const std::string& method, const std::string& debug_handle) const;

 private:
  struct Known {
    std::string name;
    Bytes contents;
    std::optional<std::uint64_t> checksum;
  };

  std::map<std::size_t, std::vector<Known>> by_size_;
  std::map<std::string, std::string> targets_;
  std::map<std::pair<std::string, std::string>, std::string> modules_;
};

}  // namespace dimscope
