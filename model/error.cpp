#include "model/error.hpp"

namespace dimscope {

void throw_error(fmt::string_view format, fmt::format_args args) { throw Error(fmt::vformat(format, args)); }

}  // namespace dimscope
