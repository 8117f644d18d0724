#pragma once

#include <string>
#include <string_view>

namespace dimscope {

/// Any bytes as text or an attribute's value in HTML or XML. What is not printable is spelled out.
std::string escape_markup(std::string_view text);

/// Any bytes as a path or a value in a URL.
std::string escape_url(std::string_view text);

/// Any bytes as Markdown that shows just those characters, also inside a table's cell.
std::string escape_markdown(std::string_view text);

/// The same as a code span, for a table's cell.
std::string markdown_code(std::string_view text);

}  // namespace dimscope
