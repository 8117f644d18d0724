#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "model/program/program.hpp"

// The files that are read along with one that the user names.

namespace dimscope {

/// The program's weights, from the .ptd files beside it. Fails, naming them, if two hold a weight that it needs.
std::optional<ExternalData> external_data_beside(const std::filesystem::path& path, const Program& program);

/// Fails if `destination` is one of `models`, or a side file that opening one of them may read.
void protect_models(const std::filesystem::path& destination, std::span<const std::filesystem::path> models);

/// Fails if `destination` is one of `sources`, under any name.
void protect_files(const std::filesystem::path& destination, std::span<const std::filesystem::path> sources);

}  // namespace dimscope
