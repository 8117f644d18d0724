#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dimscope {

/// "1 node", "2 nodes". The plural defaults to the noun with an s.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

/// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items, std::string_view conjunction = "and");

/// "a, b, c, d and 4 more".
std::string some_of(std::vector<std::string> names);

/// "512 B", "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

/// "340 µs", "1.2 ms", "3.4 s".
std::string format_seconds(double seconds);

/// Without spaces at either end.
std::string_view trimmed(std::string_view text);

/// The trimmed parts between separators. An empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Of the ASCII letters only.
std::string lower_case(std::string_view text);

/// Whether the text has each of the query's words, in any order and case.
bool contains_words(std::string_view text, std::string_view query);

/// Text from a user's file with its control characters and stray bytes spelled out, so that it cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace dimscope
