#include "app/options/options.hpp"

#include <algorithm>

namespace dimscope {

Target Options::target_for(const Document& document) const {
  return {.release = release.value_or(document.default_release()), .kernels = kernels, .rule = rule};
}

bool Options::allows(const Observation& unchecked) const {
  const auto names_it = [&](const std::string& name) { return names_unchecked(name, unchecked); };
  return allowed && (allowed->empty() || std::ranges::any_of(*allowed, names_it));
}

}  // namespace dimscope
