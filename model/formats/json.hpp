#pragma once

// Heavy: include this from source files only.
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string_view>

#include "model/base/index.hpp"
#include "model/tensor/dim_order.hpp"

namespace dimscope {

using Json = nlohmann::json;

/// Parses within our limits on size and nesting. A bare word, such as NaN or an unquoted key, reads as a string.
Json parse_json(std::string_view text);

/// Indented by `indent`, or compact if that is -1. Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& json, int indent = -1);

/// The member, or null if it is absent or is JSON's null.
const Json* find_member(const Json& object, std::string_view key);
/// The member. Fails, naming the key, if it is absent.
const Json& member(const Json& object, std::string_view key);
/// The items of an array member; none if it is absent.
const Json::array_t& items_of(const Json& object, std::string_view key);

/// Whether an int64 holds this number exactly.
bool is_whole(double number);
/// A whole number in any spelling: 3, 3.0, 3e0.
std::int64_t as_integer(const Json& json);
Dims as_integers(const Json& json);
/// A number, or one of the strings that writers use for infinities and NaN.
double as_double(const Json& json);

template <class Kind>
void to_json(Json& json, TypedIndex<Kind> index) {
  json = std::size_t{index};
}

}  // namespace dimscope
