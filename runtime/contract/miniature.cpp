#include "runtime/contract/miniature.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

namespace dimscope {
namespace {

constexpr std::int64_t largest_kept = 8;

/// Maps positive numbers to small ones that have the same order and evenness.
class Shrinking {
 public:
  void add(std::int64_t number) {
    if (number > largest_kept) small_of_[number] = 0;
  }
  void keep(std::int64_t number) { kept_.insert(number); }

  /// After all numbers are added.
  void assign() {
    std::int64_t last = largest_kept;
    for (auto& [large, small] : small_of_) {
      small = last = kept_.contains(large) ? large : last + 1 + (large - last - 1) % 2;
    }
  }

  std::int64_t operator()(std::int64_t number) const {
    const auto found = small_of_.find(number);
    return found != small_of_.end() ? found->second : number;
  }

 private:
  std::map<std::int64_t, std::int64_t> small_of_;
  std::set<std::int64_t> kept_;
};

void keep_products(Shrinking& shrinking, DimsView sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (sizes[i] < 2 || sizes[j] < 2 || !std::ranges::contains(sizes, sizes[i] * sizes[j])) continue;
      for (const std::int64_t size : {sizes[i], sizes[j], sizes[i] * sizes[j]}) shrinking.keep(size);
    }
  }
}

/// Replaces the magnitude of each argument that may be a size, an index or a count with `change(magnitude)`.
template <class Change>
void change_integers(Call& call, const Change& change) {
  const auto changed = [&](std::int64_t number) {
    return number >= 0 ? change(number) : -change(-std::max(number, -INT64_MAX));
  };
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (!parameter.type.starts_with("int") || parameter.name.starts_with("dim")) continue;
    if (auto* list = std::get_if<Dims>(&call.args[i])) std::ranges::transform(*list, list->begin(), changed);
    auto* number = std::get_if<Scalar>(&call.args[i]);
    if (number != nullptr && number->is_int()) *number = changed(number->to<std::int64_t>());
  }
}

/// The products of the first one, two, three... sizes.
Dims running_products(DimsView sizes) {
  Dims products;
  for (const std::int64_t size : sizes) products.push_back(products.empty() ? size : products.back() * size);
  return products;
}

}  // namespace

Call miniature_of(Call call) {
  Shrinking shrinking;
  call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) {
    for (const std::int64_t size : tensor.sizes) shrinking.add(size);
    keep_products(shrinking, tensor.sizes);
  });
  change_integers(call, [&](std::int64_t number) {
    shrinking.add(number);
    return number;
  });
  shrinking.assign();

  change_integers(call, shrinking);
  call.for_each_tensor([&](Tensor& tensor, std::size_t, int) {
    std::ranges::transform(tensor.sizes, tensor.sizes.begin(), std::cref(shrinking));
    tensor = meta_tensor(tensor.dtype, tensor.sizes, tensor.dim_order);
  });
  return call;
}

std::optional<std::pair<Dims, Dims>> miniature_of_reshape(DimsView from, DimsView to) {
  // Both lists cut the same run of elements. All their cuts together part it into factors, which shrink one by one.
  std::map<std::int64_t, std::int64_t> small_cut_of{{1, 1}};
  for (const DimsView sizes : {from, to}) {
    for (const std::int64_t cut : running_products(sizes)) small_cut_of[cut] = 1;
  }
  if (small_cut_of.contains(0)) return std::nullopt;
  for (auto before = small_cut_of.begin(), cut = std::next(before); cut != small_cut_of.end(); before = cut++) {
    if (cut->first % before->first != 0) return std::nullopt;
    cut->second = before->second * std::min(cut->first / before->first, largest_kept);
  }
  const auto shrunk = [&](DimsView sizes) {
    Dims small;
    std::int64_t before = 1;
    for (const std::int64_t cut : running_products(sizes)) {
      small.push_back(small_cut_of.at(cut) / std::exchange(before, small_cut_of.at(cut)));
    }
    return small;
  };
  return std::pair(shrunk(from), shrunk(to));
}

}  // namespace dimscope
