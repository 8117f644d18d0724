#pragma once

#include <optional>
#include <string_view>

#include "model/base/since.hpp"
#include "model/base/target.hpp"

namespace dimscope {

/// Whether the target's runtime has a kernel of that name, with the quantized library linked in.
bool is_registered(std::string_view op, const Target& target);

/// The oldest release that has the kernel in that library, if any does.
std::optional<Release> first_release_with(std::string_view op, KernelLibrary library);

/// Whether the operator's namespace is ExecuTorch's own, so that one that is not registered is missing, and not custom.
bool is_builtin_namespace(std::string_view op);

/// Whether the release's runtime is built with the deprecated constant_buffer table.
inline bool reads_constant_buffer(Release release) { return release < since::constant_buffer_is_refused; }

}  // namespace dimscope
