#include "views/state/search.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <regex>
#include <string>
#include <vector>

#include "model/base/error.hpp"

namespace dimscope {
namespace {

/// std::regex recurses on each character, and names come from a stranger's file.
constexpr std::size_t longest_regex_subject = 512;

/// Splits at spaces, except between brackets, so that "[1, 16]" can be pasted from Python.
std::vector<std::string> words_of(std::string_view query) {
  std::vector<std::string> words(1);
  bool bracketed = false;
  for (const char letter : query) {
    if (letter == '[' || letter == '(') bracketed = true;
    if (letter == ']' || letter == ')') bracketed = false;
    if (letter != ' ') {
      words.back() += letter;
    } else if (!bracketed) {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

/// Takes a number off the front of `text`.
std::optional<std::int64_t> take_number(std::string_view& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || number < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<Dims> numbers_in(std::string_view text, char separator) {
  Dims numbers;
  while (!text.empty()) {
    const auto number = take_number(text);
    if (!number || (!text.empty() && text.front() != separator)) return std::nullopt;
    numbers.push_back(*number);
    if (!text.empty()) text.remove_prefix(1);
  }
  return numbers;
}

std::optional<Dims> numbers_between(std::string_view word, char open, char close) {
  if (word.size() < 2 || word.front() != open || word.back() != close) return std::nullopt;
  return numbers_in(word.substr(1, word.size() - 2), ',');
}

std::optional<DimOrder> bare_order(std::string_view word) {
  DimOrder order;
  for (const char digit : word) order.push_back(digit - '0');
  if (order.size() < 3 || order.size() > 10 || !is_permutation(order)) return std::nullopt;
  return order;
}

template <class Test>
NodeFilter any_tensor(Test test) {
  return [test](const Node& node) {
    const auto fits = [&](const auto& item) { return item && test(*item); };
    return std::ranges::any_of(node.val.items, fits) || std::ranges::any_of(node.spec.items, fits);
  };
}

NodeFilter with_sizes(const Dims& sizes) {
  return any_tensor([sizes](const auto& tensor) { return tensor.sizes == sizes; });
}

NodeFilter with_order(const DimOrder& order) {
  return any_tensor([order](const auto& tensor) { return tensor.dim_order == order; });
}

NodeFilter filter_for(const std::string& word) {
  if (const auto sizes = numbers_between(word, '[', ']')) return with_sizes(*sizes);
  if (const auto sizes = numbers_in(word, 'x'); sizes && sizes->size() > 1) return with_sizes(*sizes);
  if (const auto order = numbers_between(word, '(', ')')) return with_order(*order);
  if (const auto order = bare_order(word)) return with_order(*order);
  if (word == "channels-last" || word == "channels_last") {
    return any_tensor([](const auto& tensor) { return is_channels_last_order(tensor.dim_order); });
  }
  if (word == "contiguous") return any_tensor([](const auto& tensor) { return is_contiguous_order(tensor.dim_order); });
  if (const auto dtype = dtype_named(word)) {
    return any_tensor([dtype](const auto& tensor) { return tensor.dtype == *dtype; });
  }
  return [word](const Node& node) {
    return contains_ignoring_case(node.name, word) || contains_ignoring_case(node.target, word) ||
           contains_ignoring_case(node.module, word);
  };
}

NodeFilter filter_for_pattern(const std::string& pattern) {
  try {
    return [expression = std::regex(pattern, std::regex::icase | std::regex::nosubs)](const Node& node) {
      const auto fits = [&](const std::string& text) {
        return !text.empty() && std::regex_search(text.substr(0, longest_regex_subject), expression);
      };
      return fits(node.name) || fits(node.target) || fits(node.module);
    };
  } catch (const std::regex_error& error) {
    fail("/{}/ is not a regular expression: {}", pattern, error.what());
  }
}

}  // namespace

NodeFilter parse_search(std::string_view query) {
  if (query.starts_with('/')) {
    query.remove_prefix(1);
    if (query.ends_with('/')) query.remove_suffix(1);
    return filter_for_pattern(std::string(query));
  }
  std::vector<NodeFilter> filters;
  for (const std::string& word : words_of(query)) filters.push_back(filter_for(word));
  return [filters](const Node& node) {
    return std::ranges::all_of(filters, [&](const NodeFilter& filter) { return filter(node); });
  };
}

std::optional<std::size_t> instruction_in(std::string_view query) {
  constexpr std::string_view keyword = "instruction ";
  const std::size_t start = query.find(keyword);
  if (start == std::string_view::npos) return std::nullopt;
  query.remove_prefix(start + keyword.size());
  const auto first = take_number(query);
  if (!first || !query.starts_with(':')) return first;
  // The runtime prints the chain, which is always 0, before the instruction.
  query.remove_prefix(1);
  const auto second = take_number(query);
  return second ? second : first;
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  return part.empty() || !std::ranges::search(text, part, same).empty();
}

}  // namespace dimscope
