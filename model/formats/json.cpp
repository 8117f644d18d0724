#include "model/formats/json.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <limits>

#include "model/error.hpp"
#include "model/limits.hpp"

namespace dimscope {
namespace {

/// The parser does not recurse, but copying, writing and walking a document do.
void limit_depth(const Json& json, std::uint64_t depth) {
  limits::json_depth.enforce(depth);
  for (const Json& item : json) {
    if (item.is_structured()) limit_depth(item, depth + 1);
  }
}

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || std::string_view("_+-.").contains(character);
}

/// The length of the string, word or single mark that `text` starts with.
std::size_t token_length(std::string_view text) {
  if (text[0] != '"') return std::max<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin(), 1);
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

bool is_bare_word(std::string_view token) {
  if (token.starts_with('-')) token.remove_prefix(1);
  const bool is_word = !token.empty() && std::isalpha(static_cast<unsigned char>(token[0])) != 0;
  return is_word && token != "true" && token != "false" && token != "null";
}

/// ExecuTorch's writers leave JSON in one way: Python writes -Infinity and NaN bare, and flatc inf, nan and its keys.
std::string with_bare_words_quoted(std::string_view text) {
  std::string quoted;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view token = text.substr(at, token_length(text.substr(at)));
    if (is_bare_word(token)) {
      fmt::format_to(std::back_inserter(quoted), "{}\"{}\"", text.substr(copied, at - copied), token);
      copied = at + token.size();
    }
    at += token.size();
  }
  return quoted.append(text.substr(copied));
}

/// The library's message without its "[json.exception...]" tag.
std::string_view without_tag(std::string_view message) { return message.substr(message.find(' ') + 1); }

}  // namespace

Json parse_json(std::string_view text) {
  limits::json_bytes.enforce(text.size());
  try {
    Json json = Json::parse(with_bare_words_quoted(text));
    limit_depth(json, 1);
    return json;
  } catch (const Json::exception& error) {
    fail("it is not valid JSON: {}", without_tag(error.what()));
  }
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json* find_member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& member(const Json& object, std::string_view key) {
  const Json* found = find_member(object, key);
  if (found == nullptr) fail("\"{}\" is missing", key);
  return *found;
}

const Json::array_t& items_of(const Json& object, std::string_view key) {
  static const Json::array_t none;
  const Json* found = find_member(object, key);
  if (found == nullptr) return none;
  if (!found->is_array()) fail("\"{}\" is not a list", key);
  return found->get_ref<const Json::array_t&>();
}

bool is_whole(double number) { return std::trunc(number) == number && std::abs(number) < 0x1p63; }

std::int64_t as_integer(const Json& json) {
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (!json.is_number_float()) fail("expected a whole number, not a JSON {}", json.type_name());
  const auto number = json.get<double>();
  if (number == 0x1p63) return std::numeric_limits<std::int64_t>::max();  // The end of an open slice, once rounded.
  if (!is_whole(number)) fail("expected a whole number, not {}", number);
  return static_cast<std::int64_t>(number);
}

Dims as_integers(const Json& json) {
  if (!json.is_array()) fail("expected a list of numbers, not a JSON {}", json.type_name());
  Dims numbers;
  numbers.reserve(json.size());
  for (const Json& item : json) numbers.push_back(as_integer(item));
  return numbers;
}

double as_double(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (json == "inf" || json == "Infinity") return std::numeric_limits<double>::infinity();
  if (json == "-inf" || json == "-Infinity") return -std::numeric_limits<double>::infinity();
  if (json == "nan" || json == "NaN") return std::numeric_limits<double>::quiet_NaN();
  fail("expected a number, not a JSON {}", json.type_name());
}

}  // namespace dimscope
