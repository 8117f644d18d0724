#include "app/cli/given_inputs.hpp"

#include "model/error.hpp"
#include "model/formats/npy.hpp"
#include "model/platform.hpp"

namespace dimscope {
namespace {

DimOrder parse_dim_order(std::string_view text) {
  DimOrder order;
  for (const char digit : text) {
    if (digit >= '0' && digit <= '9') order.push_back(digit - '0');
  }
  if (!is_permutation(order)) fail("\"{}\" is not a dim order such as 0,2,3,1", text);
  return order;
}

/// "X.npy", "X.bin" or "X.bin@0,2,3,1".
Inputs::Item read_input(const std::string& argument, std::size_t index, const Document& document,
                        std::string_view method) {
  const std::size_t at = std::filesystem::exists(argument) ? std::string::npos : argument.rfind('@');
  const Bytes bytes = map_file(argument.substr(0, at));
  std::optional<DimOrder> order;
  if (at != std::string::npos) order = parse_dim_order(argument.substr(at + 1));
  if (is_npy(bytes)) {
    const Array array = read_npy(bytes);
    return {.array = order ? with_dim_order(array, *order) : array, .is_raw = order.has_value()};
  }
  if (!document.program) fail("raw bytes need a program to give them sizes; use a .npy");
  return raw_input(document.program->method(method), index, bytes, order);
}

}  // namespace

std::vector<Inputs> given_inputs(const Options& options, const Document& document) {
  std::vector<Inputs> calls;
  for (const std::filesystem::path& path : options.calls) {
    calls.push_back(within(path.string(), [&] { return named_inputs(read_npz(map_file(path), "input")); }));
  }
  if (options.inputs.empty()) return calls;
  std::vector<Inputs::Item>& items = calls.emplace_back().items;
  for (const std::string& argument : options.inputs) {
    items.push_back(within(argument, [&] { return read_input(argument, items.size(), document, options.method); }));
  }
  return calls;
}

}  // namespace dimscope
