#include "runtime/contract/contract.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

std::string listed_names(const Names& names) { return listed({names.begin(), names.end()}); }

std::string_view is_or_are(const Names& names) { return names.size() == 1 ? "is" : "are"; }

template <class Test>
bool all_of_tensors(const Call& call, const Names& names, Test&& test) {
  bool all = true;
  for (const std::string_view name : names) {
    const auto parameter = call.schema->index_of(name);
    if (!parameter) continue;
    call.for_each_tensor_of(*parameter, [&](const Tensor& tensor, std::size_t, int) { all = test(tensor) && all; });
  }
  return all;
}

bool have_same_dim_order(const Call& call, const Names& names, LayoutRule rule) {
  std::size_t count = 0;
  const auto contiguous = [&](const Tensor& tensor) {
    ++count;
    return counts_as_contiguous(tensor, rule);
  };
  const auto channels_last = [&](const Tensor& tensor) { return counts_as_channels_last(tensor, rule); };
  return all_of_tensors(call, names, contiguous) || count < 2 || all_of_tensors(call, names, channels_last);
}

Guard make_guard(Guard::Test test, Names operands, std::string rule, Predicate holds = {}) {
  return {{}, test, std::move(operands), std::move(rule), std::move(holds)};
}

}  // namespace

bool Builds::include(const Target& target) const {
  const auto minor_of = [](Release release) { return std::pair(release.major, release.minor); };
  const auto release = minor_of(nearest_modelled(target.release));
  return release >= minor_of(first) && release <= minor_of(last) && (!library || library == target.kernels);
}

std::string Builds::describe() const {
  std::vector<std::string> parts;
  if (first > oldest_release) parts.push_back(fmt::format("from {}.{}", first.major, first.minor));
  if (last < newest_release) parts.push_back(fmt::format("to {}.{}", last.major, last.minor));
  const std::string releases = fmt::format("{}", fmt::join(parts, " "));
  if (!library) return releases;
  return fmt::format("{}{}{}", releases, releases.empty() ? "" : ", ", name_of(*library));
}

bool counts_as_contiguous(const Tensor& tensor, LayoutRule rule) {
  if (is_contiguous_order(tensor.dim_order)) return true;
  return rule != LayoutRule::label &&
         same_layout(tensor.sizes, tensor.dim_order, contiguous_order(tensor.sizes.size()), rule);
}

bool counts_as_channels_last(const Tensor& tensor, LayoutRule rule) {
  if (is_channels_last_order(tensor.dim_order)) return true;
  return rule != LayoutRule::label && (tensor.rank() == 4 || tensor.rank() == 5) &&
         same_layout(tensor.sizes, tensor.dim_order, channels_last_order(tensor.sizes.size()), rule);
}

Guard Guard::aborting() const {
  Guard copy = *this;
  copy.aborts = true;
  return copy;
}

Guard Guard::with_code(ErrorCode error_code) const {
  Guard copy = *this;
  copy.code = error_code;
  return copy;
}

Guard Guard::when(std::string text, Predicate predicate) const {
  Guard copy = *this;
  copy.condition = std::move(text);
  copy.applies = std::move(predicate);
  return copy;
}

std::string Guard::describe() const {
  const bool rule_names_operands = test == Test::layout || test == Test::other;
  std::string text =
      rule_names_operands ? rule : fmt::format("{} {} {}", listed_names(operands), is_or_are(operands), rule);
  if (!condition.empty()) text += fmt::format(" when {}", condition);
  return text;
}

bool Guard::passes(const Call& call, LayoutRule layout_rule) const {
  if (applies && !applies(call)) return true;
  const auto contiguous = [&](const Tensor& tensor) { return counts_as_contiguous(tensor, layout_rule); };
  switch (test) {
    case Test::same_dim_order:
      return have_same_dim_order(call, operands, layout_rule);
    case Test::default_dim_order:
      return all_of_tensors(call, operands, contiguous);
    case Test::default_or_channels_last:
      return all_of_tensors(call, operands, [&](const Tensor& tensor) {
        return contiguous(tensor) || counts_as_channels_last(tensor, layout_rule);
      });
    default:
      return holds(call);
  }
}

Guard same_dim_order(Names operands) {
  return make_guard(Guard::Test::same_dim_order, std::move(operands), "all contiguous or all channels-last");
}

Guard default_dim_order(Names operands) {
  return make_guard(Guard::Test::default_dim_order, std::move(operands), "contiguous");
}

Guard default_or_channels_last(Names operands) {
  return make_guard(Guard::Test::default_or_channels_last, std::move(operands), "contiguous or channels-last");
}

Guard layout_guard(std::string rule, Names operands, Predicate holds) {
  return make_guard(Guard::Test::layout, std::move(operands), std::move(rule), std::move(holds));
}

Guard dtype_in(Names operands, DTypeSet allowed) {
  std::string rule = fmt::format("{} {} {}", listed_names(operands), is_or_are(operands), allowed.describe());
  return make_guard(Guard::Test::other, operands, std::move(rule), [operands, allowed](const Call& call) {
    return all_of_tensors(call, operands, [&](const Tensor& tensor) { return allowed.contains(tensor.dtype); });
  });
}

Guard same_dtype(Names operands) {
  std::string rule = fmt::format("{} have one dtype", listed_names(operands));
  return make_guard(Guard::Test::other, operands, std::move(rule), [operands](const Call& call) {
    std::optional<DType> first;
    return all_of_tensors(call, operands, [&](const Tensor& tensor) {
      if (!first) first = tensor.dtype;
      return tensor.dtype == first;
    });
  });
}

Guard guard(std::string rule, Predicate holds) {
  return make_guard(Guard::Test::other, {}, std::move(rule), std::move(holds));
}

Assumption Assumption::unless(std::string_view condition, Predicate predicate) const {
  Assumption copy = *this;
  copy.text += fmt::format(" unless {}", condition);
  copy.address = [inner = address, predicate = std::move(predicate)](Call& call) {
    if (!predicate(call)) inner(call);
  };
  return copy;
}

Assumption as_if_contiguous(Names operands) {
  return addressing(fmt::format("addresses {} as if contiguous", listed_names(operands)), [operands](Call& call) {
    for (const std::string_view name : operands) call.address_as_contiguous(name);
  });
}

Assumption addressing(std::string text, std::function<void(Call&)> address) {
  return {{}, std::move(text), std::move(address)};
}

}  // namespace dimscope
