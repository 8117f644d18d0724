#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "model/base/bytes.hpp"

namespace dimscope {

/// One object that a pickle describes. A call stays a description of a call.
struct PickleItem {
  enum class Kind : std::uint8_t {
    none,
    boolean,
    integer,
    real,
    text,
    sequence,    ///< A tuple or a list.
    dictionary,  ///< `parts` alternate between key and value.
    global,      ///< `text` is "module.name".
    call,        ///< `parts` are the callable, its arguments, then any keys and values that were set on the result.
    persistent,  ///< `parts` holds the id.
  };

  Kind kind = Kind::none;
  std::int64_t integer = 0;
  double real = 0;
  std::string text;
  std::vector<std::size_t> parts;  ///< Into PickleData::items. They may form cycles.
};

struct PickleData {
  std::vector<PickleItem> items;
  std::size_t root = 0;
};

/// Parses the opcodes that `torch.save` writes, and evaluates nothing. Fails on any other.
PickleData parse_pickle(const Bytes& bytes);

}  // namespace dimscope
