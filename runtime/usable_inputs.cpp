#include "runtime/usable_inputs.hpp"

#include <algorithm>
#include <utility>

#include "runtime/check.hpp"

namespace dimscope {
namespace {

constexpr Recipe recipes[] = {{}, {.vectors = 1}, {.floats = Recipe::Floats::positive}, {.matrices = 0}};

/// Making up this much takes longer than fault out first whether the run can be afforded.
constexpr std::uint64_t large_inputs = 16 << 20;

std::uint64_t input_bytes(const Method& method) {
  std::uint64_t bytes = 0;
  for (const ValueIndex input : method.inputs) {
    if (const TensorValue* tensor = method.tensor(input)) bytes += std::min(tensor->bytes(), large_inputs);
  }
  return bytes;
}

bool is_usable(const Run& run) {
  return !std::ranges::contains(run.prediction().faults, unchecked::inputs, &Fault::unchecked);
}

bool same_values(const Inputs& a, const Inputs& b) {
  return std::ranges::equal(a.items, b.items, [](const Inputs::Item& x, const Inputs::Item& y) {
    return x.array.bytes.text() == y.array.bytes.text();
  });
}

}  // namespace

void run_calls(Run& run, std::span<const Inputs> calls, const ShareCallback& progress) {
  double done = 0;
  for (const Inputs& inputs : calls) {
    run.start(inputs);
    run.finish([&](std::size_t, std::size_t) {
      return !progress || progress((done + run.share_done()) / static_cast<double>(calls.size()));
    });
    ++done;
  }
}

FinishedRun run_on_own_inputs(const Program& program, const Method& method, const RunOptions& options,
                              const ShareCallback& progress) {
  const auto run_on = [&](Inputs inputs) {
    FinishedRun finished{std::move(inputs), Run(program, method, options)};
    run_calls(finished.run, std::span(&finished.inputs, 1), progress);
    return finished;
  };
  if (std::vector<Inputs> bundled = bundled_inputs(program, method); !bundled.empty()) {
    return run_on(std::move(bundled.front()));
  }

  if (input_bytes(method) >= large_inputs) require_affordable(program, method, options.target);
  FinishedRun first = run_on(invented_inputs(method, recipes[0]));
  if (is_usable(first.run)) return first;
  for (const Recipe& recipe : std::span(recipes).subspan(1)) {
    Inputs inputs = invented_inputs(method, recipe);
    if (same_values(inputs, first.inputs)) continue;
    if (FinishedRun next = run_on(std::move(inputs)); is_usable(next.run)) return next;
  }
  return first;
}

}  // namespace dimscope
