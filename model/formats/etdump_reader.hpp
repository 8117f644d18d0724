#pragma once

#include <optional>

#include "model/base/bytes.hpp"
#include "model/trace/etdump.hpp"

namespace dimscope {

bool is_etdump(const Bytes& bytes);

/// `debug_buffer` holds the bytes of the logged tensors, which are read through their strides.
EtDump read_etdump(const Bytes& bytes, const std::optional<Bytes>& debug_buffer);

}  // namespace dimscope
