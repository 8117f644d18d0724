#pragma once

#include <string>

namespace dimscope {

/// Work in progress, as the status bar shows it.
struct Activity {
  std::string label;
  float share = -1;  ///< From 0 to 1; negative while unknown.
};

}  // namespace dimscope
