#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/base/text.hpp"

namespace dimscope {

/// We could not proceed: unreadable input, bad usage, a limit. A fault in the user's program is a Finding instead.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(format.str, fmt::make_format_args(args...));
}

/// What to tell the user of any exception.
const char* message_of(const std::exception& error);

/// Runs `work`. Any exception leaves as an Error that starts with `context`, so that the user reads
/// "net.pte: method forward: value 7: dim_order (0,2,2,1) is not a permutation".
template <class Work>
decltype(auto) within(std::string_view context, Work&& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    fail("{}: {}", context, message_of(error));
  }
}

/// The same for a context such as "value 7", which is formatted only on failure.
template <class Label, class Work>
decltype(auto) within(std::string_view noun, const Label& label, Work&& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    fail("{} {}: {}", noun, label, message_of(error));
  }
}

}  // namespace dimscope
