#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "model/tensor/array.hpp"

namespace dimscope {

/// What a file of inputs is matched to.
struct WantedInputs {
  std::size_t count = 0;
  std::vector<std::string> names;  ///< The model's own, if a trace tells them.
};

/// Whether numpy or torch.save wrote the file.
bool is_saved_inputs(const Bytes& bytes);

/// A file itself; for a folder, its .npy, .npz, .pt and .pth files by name. Fails if there are none.
std::vector<std::filesystem::path> input_files_at(const std::filesystem::path& path);

/// A call's arguments in order, from a .npz, a .npy or a torch.save archive. They are found as input0, input1..., by
/// position, or by the model's names for them. Fails, listing what the file holds, if none of these gives them all.
std::vector<Array> read_saved_inputs(const Bytes& bytes, const WantedInputs& wanted);

}  // namespace dimscope
