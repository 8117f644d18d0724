#include "app/cli/given_inputs.hpp"

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "passes/diagnose.hpp"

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
  const std::string file = input_file(argument);
  const Bytes bytes = map_file(file);
  std::optional<DimOrder> order;
  if (file != argument) order = parse_dim_order(argument.substr(file.size() + 1));
  if (is_saved_inputs(bytes)) {
    const Array array = read_saved_inputs(bytes, {.count = 1}).front();
    return {.array = order ? with_dim_order(array, *order) : array, .is_raw = order.has_value()};
  }
  if (!document.program) fail("raw bytes need a program to give them sizes; use a .npy");
  return raw_input(document.program->method(method), index, bytes, order);
}

}  // namespace

std::filesystem::path input_file(const std::string& argument) {
  return std::filesystem::exists(argument) ? argument : argument.substr(0, argument.rfind('@'));
}

std::vector<Inputs> given_inputs(const Options& options, const Document& document) {
  if (options.calls.empty() && options.inputs.empty()) return {};
  const WantedInputs wanted = within(document.path.string(), [&] { return wanted_inputs(document, options.method); });
  std::vector<Inputs> calls;
  for (const std::filesystem::path& path : options.calls) {
    calls.push_back(within(path.string(), [&] { return logical_inputs(read_saved_inputs(map_file(path), wanted)); }));
  }
  if (options.inputs.empty()) return calls;
  std::vector<Inputs::Item>& items = calls.emplace_back().items;
  for (const std::string& argument : options.inputs) {
    items.push_back(within(argument, [&] { return read_input(argument, items.size(), document, options.method); }));
  }
  return calls;
}

}  // namespace dimscope
