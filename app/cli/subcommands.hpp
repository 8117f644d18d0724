#pragma once

#include "app/options/options.hpp"

// One function a subcommand. Each throws if it cannot proceed.

namespace dimscope {

ExitStatus info_command(const Options& options);
ExitStatus check_command(const Options& options);
ExitStatus run_command(const Options& options);
ExitStatus accuracy_command(const Options& options);
ExitStatus diff_command(const Options& options);
/// fix and reduce.
ExitStatus repair_command(const Options& options);
ExitStatus replay_command(const Options& options);

}  // namespace dimscope
