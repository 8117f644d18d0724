#include "views/reports/escape.hpp"

#include <cctype>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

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
  for (const char character : printable(text)) {
    if (std::string_view("<>&\"'").contains(character)) {
      escaped += fmt::format("&#{};", static_cast<int>(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string escape_url(std::string_view text) {
  std::string escaped;
  for (const unsigned char byte : text) {
    const bool is_plain = std::isalnum(byte) || std::string_view("/._-~").contains(static_cast<char>(byte));
    escaped += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

std::string escape_markdown(std::string_view text) {
  const std::string shown = printable(text);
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
  return "`" + printable(text) + "`";
}

}  // namespace dimscope
