#include "passes/compiler/fidelity.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

std::optional<std::string> first_other_instruction(const Method& real, const Method& replayed) {
  for (std::size_t i = 0; i < std::min(real.instructions.size(), replayed.instructions.size()); ++i) {
    if (real.label_of(i) == replayed.label_of(i)) continue;
    return fmt::format("its instruction {} is {}, not {}", i, real.label_of(i), replayed.label_of(i));
  }
  if (real.instructions.size() == replayed.instructions.size()) return std::nullopt;
  return fmt::format("it has {}, not {}", counted(real.instructions.size(), "instruction"),
                     replayed.instructions.size());
}

template <class Predicate>
bool has_tensor(const Method& method, Predicate is_wanted) {
  return std::ranges::any_of(method.values, [&](const Value& value) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    return tensor != nullptr && is_wanted(*tensor);
  });
}

bool is_external(const TensorValue& tensor) { return tensor.contents == Contents::external; }

bool is_initialised_buffer(const TensorValue& tensor) { return tensor.allocation && tensor.contents != Contents::none; }

bool is_left_to_the_caller(const TensorValue& tensor) { return !tensor.allocation && !tensor.is_constant(); }

std::uint64_t planned_bytes(const Method& method) {
  return method.arena_sizes.empty() ? 0 : std::reduce(method.arena_sizes.begin() + 1, method.arena_sizes.end());
}

}  // namespace

std::vector<std::string> departures_from_defaults(const Method& real, const Method& replayed) {
  std::vector<std::string> found;
  if (auto instruction = first_other_instruction(real, replayed)) found.push_back(*std::move(instruction));
  if (has_tensor(real, is_external)) found.emplace_back("it keeps weights in a .ptd");
  if (has_tensor(real, is_initialised_buffer)) found.emplace_back("it stores the initial value of a buffer");
  if (has_tensor(real, is_left_to_the_caller) && !has_tensor(replayed, is_left_to_the_caller)) {
    found.emplace_back("it leaves tensors out of its memory plan");
  }
  if (found.empty() && planned_bytes(real) != planned_bytes(replayed)) {
    found.push_back(fmt::format("it plans {} bytes, not {}", planned_bytes(real), planned_bytes(replayed)));
  }
  return found;
}

}  // namespace dimscope
