#include "tests/cpp/replay/comparing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "model/base/platform.hpp"
#include "model/formats/zip.hpp"

namespace dimscope {
namespace {

/// Everything about a value that the runtime can tell, apart from its index.
std::string describe(const Method& method, ValueIndex index) {
  if (index == no_value) return "None";
  const Value& value = method.values.at(static_cast<std::size_t>(index));
  const auto list = [&](const std::vector<ValueIndex>& items) {
    std::vector<std::string> texts;
    for (const ValueIndex item : items) texts.push_back(describe(method, item));
    return fmt::format("[{}]", fmt::join(texts, ","));
  };
  if (const auto* tensor = std::get_if<TensorValue>(&value)) {
    const std::string layout =
        fmt::format("{}{}{}", name_of(tensor->dtype), format_sizes(tensor->sizes), format_order(tensor->dim_order));
    if (tensor->allocation) return fmt::format("{}@{}", layout, tensor->allocation->offset);
    return fmt::format("{}#{:x}", layout, std::hash<std::string_view>()(tensor->data.value_or(Bytes()).text()));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return fmt::format("{}", *integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{:#.6g}", *real);
  if (const auto* flag = std::get_if<bool>(&value)) return fmt::format("{}", *flag);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integers = std::get_if<IntList>(&value)) return list(integers->items);
  if (const auto* tensors = std::get_if<TensorList>(&value)) return list(tensors->items);
  if (const auto* reals = std::get_if<DoubleList>(&value)) return fmt::format("{}", reals->items);
  return std::string(kind_of(value));
}

std::string line(const Method& method, std::string_view label, const std::vector<ValueIndex>& values) {
  std::string text(label);
  for (const ValueIndex value : values) text += " " + describe(method, value);
  return text;
}

std::vector<std::string> listing(const Method& method) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < method.instructions.size(); ++i) {
    const Instruction& instruction = method.instructions[i];
    const auto* kernel = std::get_if<KernelCall>(&instruction);
    lines.push_back(
        line(method, method.label_of(i), kernel != nullptr ? kernel->args : std::get<DelegateCall>(instruction).args));
  }
  lines.push_back(line(method, "inputs", method.inputs));
  lines.push_back(line(method, "outputs", method.outputs));
  lines.push_back(fmt::format("arenas {}", method.arena_sizes));
  return lines;
}

std::string without_offsets(std::string text) {
  for (std::size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at)) {
    text.erase(at, text.find_first_not_of("0123456789", at + 1) - at);
  }
  return text;
}

}  // namespace

// One wrong instruction moves every offset, so offsets are compared last.
std::string first_difference(const Method& ours, const Method& real) {
  const std::vector<std::string> got = listing(ours);
  const std::vector<std::string> wanted = listing(real);
  auto [a, b] = std::ranges::mismatch(got, wanted, {}, without_offsets, without_offsets);
  if (a == got.end()) {
    a = std::ranges::mismatch(got, wanted).in1;
    b = wanted.begin() + (a - got.begin());
  }
  return a == got.end() ? "" : fmt::format("line {}\n  ours {}\n  real {}", a - got.begin(), *a, *b);
}

Unpacked::Unpacked(std::string_view kind, std::string_view release) {
  const ZipReader archive(map_file(fixture(fmt::format("replay/{}.et{}.zip", kind, release))));
  names_ = archive.names();
  for (const std::string& name : names_) write_file_atomically(folder_ / name, archive.read(name).text());
}

std::vector<std::string> Unpacked::cases(std::string_view suffix) const {
  std::vector<std::string> found;
  for (const std::string& name : names_) {
    if (name.ends_with(suffix)) found.push_back(name.substr(0, name.size() - suffix.size()));
  }
  return found;
}

std::string why_it_ended(const Document& replayed) {
  return replayed.trace->steps.back().failure.value_or(replayed.trace->stopped);
}

}  // namespace dimscope
