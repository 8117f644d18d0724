#include "passes/accuracy/fewest_layers.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace dimscope {
namespace {

using Suffices = std::function<bool(std::span<const LayerId>)>;

/// Takes it that more layers never do worse. The answer is mostly small, so the search starts there.
std::optional<std::size_t> shortest_start(std::span<const LayerId> order, const Suffices& suffices) {
  std::size_t too_few = 0;
  std::size_t enough = std::min<std::size_t>(1, order.size());
  while (!suffices(order.first(enough))) {
    if (enough == order.size()) return std::nullopt;
    too_few = std::exchange(enough, std::min(2 * enough, order.size()));
  }
  while (enough - too_few > 1) {
    const std::size_t middle = (too_few + enough) / 2;
    (suffices(order.first(middle)) ? enough : too_few) = middle;
  }
  return enough;
}

/// The last one is needed, or the start would have been shorter. Each trial runs the model on every input.
void drop_needless(std::vector<LayerId>& layers, const Suffices& suffices) {
  constexpr std::size_t most_tried = 32;
  if (layers.size() < 2 || layers.size() > most_tried) return;
  for (std::size_t i = layers.size() - 1; i-- > 0;) {
    std::vector<LayerId> fewer = layers;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (suffices(fewer)) layers = std::move(fewer);
  }
}

}  // namespace

std::optional<std::vector<LayerId>> fewest_layers(std::span<const std::vector<LayerId>> orders,
                                                  const Suffices& suffices) {
  std::optional<std::vector<LayerId>> best;
  for (const std::vector<LayerId>& order : orders) {
    if (best && best->size() < 2) break;
    const auto shorter = std::span(order).first(best ? best->size() - 1 : order.size());
    if (best && !suffices(shorter)) continue;
    const std::optional<std::size_t> length = shortest_start(shorter, suffices);
    if (!length) return best;
    best.emplace(std::from_range, shorter.first(*length));
  }
  if (best) drop_needless(*best, suffices);
  return best;
}

}  // namespace dimscope
