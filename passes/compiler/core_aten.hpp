#pragma once

#include <string_view>

namespace dimscope {

/// Whether to_edge keeps this ATen operator: no decomposition replaces it and the verifier admits it.
bool is_core_aten(std::string_view target);

/// Whether a Core ATen operator's result shares its first input's storage.
bool is_core_view(std::string_view target);

}  // namespace dimscope
