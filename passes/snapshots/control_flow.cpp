#include "passes/snapshots/control_flow.hpp"

#include <utility>

#include "model/base/limits.hpp"

namespace dimscope {
namespace {

Tensor stacked(const std::vector<ComputedList>& rows, std::size_t column) {
  const Tensor first = rows.front().at(column).as<StorageView>().tensor();
  Dims sizes = first.sizes;
  sizes.insert(sizes.begin(), std::ssize(rows));
  const Tensor all = empty_tensor(first.dtype, sizes);
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) {
    const Tensor part = rows[row].at(column).as<StorageView>().tensor();
    if (part.sizes != first.sizes) fail("the rounds of a loop give different sizes");
    copy_elements(part, all.selected(0, row));
  }
  return all;
}

/// The body takes what is carried, a row of each scanned tensor, and what is shared. It gives what to carry on, and
/// then a row of each further result. A map is a scan that carries nothing.
ComputedList scan(const Graph& body, ComputedList carried, const ComputedList& scanned, const ComputedList& shared,
                  const GraphCaller& call) {
  const std::int64_t rounds = scanned.at(0).as<StorageView>().tensor().size(0);
  limits::nodes.enforce(rounds);
  const std::ptrdiff_t carried_count = std::ssize(carried);
  std::vector<ComputedList> rows;
  for (std::int64_t round = 0; round < rounds; ++round) {
    ComputedList arguments = carried;
    for (const Computed& operand : scanned) {
      arguments.push_back({StorageView(operand.as<StorageView>().tensor().selected(0, round))});
    }
    arguments.append_range(shared);
    const ComputedList results = call(body, std::move(arguments));
    if (std::ssize(results) < carried_count) fail("the body of a scan gives too few results");
    carried.assign(results.begin(), results.begin() + carried_count);
    rows.emplace_back(results.begin() + carried_count, results.end());
  }
  if (rows.empty()) fail("the loop has no rounds");
  ComputedList results = std::move(carried);
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    results.push_back({StorageView(stacked(rows, column))});
  }
  return results;
}

}  // namespace

ComputedList run_control_flow(std::string_view target, const ComputedList& arguments, const GraphCaller& call) {
  const auto graph = [&](std::size_t index) -> const Graph& { return *arguments.at(index).as<const Graph*>(); };
  const auto list = [&](std::size_t index) { return arguments.at(index).as<ComputedList>(); };
  if (target == "higher_order::cond") {
    const bool holds = first_element(arguments.at(0).tensor().value()).to<bool>();
    return call(graph(holds ? 1 : 2), list(3));
  }
  if (target == "higher_order::map_impl") return scan(graph(0), {}, list(1), list(2), call);
  if (target == "higher_order::scan") return scan(graph(0), list(1), list(2), list(3), call);
  if (!target.starts_with("higher_order::wrap_with_set_grad")) fail("we do not know {}", target);
  const Graph& body = graph(1);
  return call(body, {arguments.begin() + 2, arguments.end()});
}

}  // namespace dimscope
