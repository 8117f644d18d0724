#include "app/options/options.hpp"

namespace dimscope {

Target Options::target_for(const Document& document) const {
  return {.release = release.value_or(document.default_release()), .kernels = kernels, .rule = rule};
}

}  // namespace dimscope
