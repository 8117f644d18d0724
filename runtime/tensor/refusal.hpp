#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "model/base/text.hpp"

namespace dimscope {

/// The codes of ExecuTorch's runtime/core/error.h that we predict.
enum class ErrorCode : std::uint8_t {
  internal = 0x01,
  invalid_state = 0x02,
  not_supported = 0x10,
  not_implemented = 0x11,
  invalid_argument = 0x12,
  invalid_type = 0x13,
  operator_missing = 0x14,
  not_found = 0x20,
  memory_allocation_failed = 0x21,
  invalid_program = 0x23,
  invalid_external_data = 0x24,
  delegate_invalid_compatibility = 0x30,
};

/// Thrown where a kernel does not produce a result. The interpreter turns it into a fault.
class Refusal : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    error,          ///< The real kernel returns `code`.
    abort,          ///< The real process dies.
    out_of_bounds,  ///< The real kernel touches memory that is not its operand's, and returns Ok or crashes.
    unknown,        ///< We cannot tell: the answer needs data that we lack, or something that we do not model.
  };

  Refusal(Kind kind, ErrorCode code, const std::string& reason) : std::runtime_error(reason), kind(kind), code(code) {}

  Kind kind;
  ErrorCode code;
};

// A reason is a clause without a full stop: "dim 5 is out of range for rank 4".
[[noreturn]] void refuse(std::string_view reason, ErrorCode code = ErrorCode::invalid_argument);
[[noreturn]] void abort_process(std::string_view reason);
[[noreturn]] void out_of_bounds(std::string_view reason);
[[noreturn]] void cannot_tell(std::string_view reason);

[[noreturn]] void refuse_formatted(fmt::string_view format, fmt::format_args args);

/// ET_KERNEL_CHECK: refuses with InvalidArgument unless the condition holds. Formats only then.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) [[unlikely]] {
    refuse_formatted(format.str, fmt::make_format_args(args...));
  }
}

}  // namespace dimscope
