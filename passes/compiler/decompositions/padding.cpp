#include <array>
#include <ranges>

#include "model/base/since.hpp"
#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

struct Margin {
  std::int64_t dim = 0;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

/// Last dim first, as the argument lists them.
std::vector<Margin> margins_of(const Tensor& x, const Dims& pad) {
  std::vector<Margin> margins;
  for (std::size_t i = 0; i + 1 < pad.size(); i += 2) {
    margins.push_back({x.wrap(-1 - std::ssize(margins)), pad[i], pad[i + 1]});
  }
  return margins;
}

/// Reflection and replication gather along one dim after another.
Tensor pad_by_index(const Call& call, const Dims& pad, bool reflects) {
  const Tensor x = call.self();
  Tensor result = x;
  for (const auto& [dim, before, after] : margins_of(x, pad) | std::views::reverse) {
    const std::int64_t last = x.size(dim) - 1;
    const Tensor positions = call.arange(-before, last + 1 + after);
    std::vector<std::optional<Tensor>> indices(x.sizes().size());
    indices.at(static_cast<std::size_t>(dim)) =
        reflects ? subtract_from(last, subtract_from(last, positions.op("abs")).op("abs")) : positions.clamp(0, last);
    result = result.op("index.Tensor", {indices});
  }
  return result.contiguous((call.release() >= since::padding_keeps_its_inputs_format ? x : result).suggested_format());
}

/// Copies the input into the middle of an empty tensor, then each margin from the opposite side.
Tensor pad_circularly(const Call& call, const Dims& pad) {
  const Tensor x = call.self();
  const std::vector<Margin> margins = margins_of(x, pad);
  Dims sizes = x.sizes();
  for (const auto& [dim, before, after] : margins) {
    if (before < 0 || after < 0) fail("we lower circular padding only where it is not negative");
    sizes.at(static_cast<std::size_t>(dim)) += before + after;
  }
  const Tensor result = call.make("empty.memory_format", {sizes}, {{"dtype", x.dtype()}});
  Tensor middle = result;
  Tensor source = x;
  for (const auto& [dim, before, after] : margins) {
    middle = middle.slice(dim, before, result.size(dim) - after);
    source = source.slice(dim, 0, x.size(dim));
  }
  middle.op("copy_", {source});
  const auto copy_within = [&](std::int64_t dim, std::int64_t to, std::int64_t from, std::int64_t length) {
    if (length == 0) return;
    const Tensor margin = result.slice(dim, to, to + length);
    margin.op("copy_", {result.slice(dim, from, from + length)});
  };
  for (const auto& [dim, before, after] : margins) {
    copy_within(dim, 0, x.size(dim), before);
    copy_within(dim, result.size(dim) - after, before, after);
  }
  return result;
}

Tensor pad(const Call& call) {
  const std::string& mode = call.text("mode");
  if (mode == "constant") {
    return call.self().op("constant_pad_nd", {call["pad"], call.has("value") ? call.real("value") : 0.0});
  }
  if (mode == "circular") return pad_circularly(call, call.integers("pad"));
  return pad_by_index(call, call.integers("pad"), mode == "reflect");
}

constexpr auto decompositions = std::to_array<Decomposition>({
    {"pad", pad},
    {"reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d",
     [](const Call& call) { return pad_by_index(call, call.integers("padding"), call.is("reflection")); }},
});

}  // namespace

Decompositions padding_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
