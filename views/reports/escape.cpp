#include "views/reports/escape.hpp"

#include <algorithm>
#include <cctype>

#include "model/formats/json.hpp"
#include "model/text.hpp"

namespace dimscope {
namespace {

/// Printable, and valid UTF-8.
std::string legible(std::string_view text) {
  std::string shown = printable(text);
  if (std::ranges::all_of(shown, [](unsigned char byte) { return byte < 0x80; })) return shown;
  // The JSON writer replaces what is not UTF-8. XML also forbids the two code points that follow U+FFFD.
  shown = parse_json(dump_json(shown)).get<std::string>();
  for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = shown.find(forbidden); at != std::string::npos; at = shown.find(forbidden, at)) {
      shown.replace(at, forbidden.size(), "\ufffd");
    }
  }
  return shown;
}

bool means_something_in_markdown(std::string_view text, std::size_t at) {
  const auto is_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i]));
  };
  switch (text[at]) {
    case '_':
      return !is_word(at - 1) || !is_word(at + 1);
    case ':':  // The start of a bare link.
      return text.substr(at).starts_with("://");
    case '.':
      return text.substr(0, at).ends_with("www");
    default:
      return std::string_view("\\`*[]<>|&~#$").contains(text[at]);
  }
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char character : legible(text)) {
    if (std::string_view("<>&\"'").contains(character)) {
      escaped += fmt::format("&#{};", static_cast<int>(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  const std::string shown = legible(text);
  std::string escaped;
  for (std::size_t at = 0; at < shown.size(); ++at) {
    if (means_something_in_markdown(shown, at)) escaped += '\\';
    escaped += shown[at];
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  // A code span has no escapes, so it cannot hold a table's separator. A backtick would need a longer fence.
  if (text.empty() || text.find_first_of("|`<") != std::string_view::npos) return escape_markdown(text);
  return "`" + legible(text) + "`";
}

}  // namespace dimscope
