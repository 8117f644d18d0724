#include "runtime/tensor/refusal.hpp"

namespace dimscope {

void refuse(std::string_view reason, ErrorCode code) { throw Refusal(Refusal::Kind::error, code, std::string(reason)); }

void abort_process(std::string_view reason) {
  throw Refusal(Refusal::Kind::abort, ErrorCode::internal, std::string(reason));
}

void out_of_bounds(std::string_view reason) {
  throw Refusal(Refusal::Kind::out_of_bounds, ErrorCode::internal, std::string(reason));
}

void cannot_tell(std::string_view reason) {
  throw Refusal(Refusal::Kind::unknown, ErrorCode::internal, std::string(reason));
}

void refuse_formatted(fmt::string_view format, fmt::format_args args) { refuse(fmt::vformat(format, args)); }

}  // namespace dimscope
