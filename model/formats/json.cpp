#include "model/formats/json.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <limits>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '-' ||
         character == '+' || character == '.';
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

/// Checks the nesting before any of it is built, and finds the bare words on the way.
std::vector<std::string_view> survey(std::string_view text) {
  std::vector<std::string_view> bare_words;
  std::uint64_t depth = 0;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (token == "[" || token == "{") limits::json_depth.enforce(++depth);
    if ((token == "]" || token == "}") && depth > 0) --depth;
    if (is_bare_word(token)) bare_words.push_back(token);
  }
  return bare_words;
}

/// ExecuTorch's writers leave JSON in one way: Python writes -Infinity and NaN bare, and flatc inf, nan and its keys.
std::string with_quotes_round(const std::vector<std::string_view>& words, std::string_view text) {
  std::string quoted;
  std::size_t copied = 0;
  for (const std::string_view word : words) {
    const std::size_t start = word.data() - text.data();
    fmt::format_to(std::back_inserter(quoted), "{}\"{}\"", text.substr(copied, start - copied), word);
    copied = start + word.size();
  }
  return quoted.append(text.substr(copied));
}

/// The library's message without its "[json.exception...]" tag.
std::string_view without_tag(std::string_view message) { return message.substr(message.find(' ') + 1); }

}  // namespace

Json parse_json(std::string_view text) {
  limits::json_bytes.enforce(text.size());
  const std::vector<std::string_view> bare_words = survey(text);
  try {
    return bare_words.empty() ? Json::parse(text) : Json::parse(with_quotes_round(bare_words, text));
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
