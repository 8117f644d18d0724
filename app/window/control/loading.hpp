#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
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
  std::string problem;  ///< Why the timings were left out.
};

/// Whether the file adds to a program, as a .ptd adds weights and an .etdp timings.
bool is_side_file(const std::filesystem::path& file);

/// Gives each file its part in the request. Of two models the second is shown, as compared with the first.
OpenRequest with_files(OpenRequest request, std::span<const std::filesystem::path> files);

/// Reads the files and replays any variants. Slow; fails with an error that names the file. Incomplete if stopped.
Loaded load(const OpenRequest& request, const std::stop_token& stop);

}  // namespace dimscope
