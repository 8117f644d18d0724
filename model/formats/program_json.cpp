#include "model/formats/program_json.hpp"

#include <flatbuffers/idl.h>

#include <cmath>

#include "model/base/error.hpp"
#include "model/formats/json.hpp"
#include "model/formats/pte.hpp"

namespace dimscope {
namespace embedded {
std::string_view program_schema();
}

namespace {

/// FlatBuffers' parser takes no 3.0 for an integer.
void make_whole_numbers_integers(Json& json) {
  if (json.is_structured()) {
    for (Json& item : json) make_whole_numbers_integers(item);
  } else if (json.is_number_float() && is_whole(json.get<double>())) {
    json = as_integer(json);
  }
}

/// The parser's message without its position, which is in our rewritten text and not in the user's.
std::string_view without_position(std::string_view message) {
  constexpr std::string_view marker = "error: ";
  const std::size_t found = message.find(marker);
  return found == std::string_view::npos ? message : message.substr(found + marker.size());
}

}  // namespace

bool is_program_json(const Json& json) { return find_member(json, "execution_plan") != nullptr; }

Program read_program_json(Json json) {
  // The JSON becomes a FlatBuffer, so that one reader serves both forms. Writing it anew also sorts the keys, which
  // puts each union's type right after its value, where the parser looks for it.
  make_whole_numbers_integers(json);
  flatbuffers::IDLOptions options;
  options.skip_unexpected_fields_in_json = true;
  flatbuffers::Parser parser(options);
  if (!parser.Parse(std::string(embedded::program_schema()).c_str()) || !parser.ParseJson(dump_json(json).c_str())) {
    fail("it is not a valid program: {}", without_position(parser.error_));
  }
  const std::span built(parser.builder_.GetBufferPointer(), parser.builder_.GetSize());
  return read_pte_structure(Bytes::copy_of(std::as_bytes(built)));
}

}  // namespace dimscope
