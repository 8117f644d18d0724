#pragma once

#include <optional>
#include <string>

#include "app/window/control/file_watch.hpp"
#include "views/state/examples.hpp"
#include "views/state/scene.hpp"

namespace dimscope {

/// What opening a request gives.
struct Loaded {
  SubjectPtr subject;
  std::optional<Baseline> baseline;
  FileWatch watch;
};

/// Reads the files and replays any variants. Slow; fails with an error that names the file.
Loaded load(const OpenRequest& request);

}  // namespace dimscope
