#include "passes/compiler/decompositions/view_inverses.hpp"

#include <algorithm>
#include <numeric>

namespace dimscope::lowering {
namespace {

Tensor undo_squeeze(Dims dims, const Tensor& base, Tensor value) {
  for (std::int64_t& dim : dims) dim = base.wrap(dim);
  for (std::int64_t dim = 0; dim < base.rank(); ++dim) {
    if (base.size(dim) == 1 && std::ranges::contains(dims, dim)) value = value.unsqueeze(dim);
  }
  return value;
}

}  // namespace

Tensor invert_view(const Call& view, const Tensor& base, const Tensor& value) {
  if (view.is("::alias")) return value.op("alias");
  if (view.is("::permute")) return value.permute(inverse_of(view.integers("dims")));
  if (view.is("::unsqueeze")) return value.squeeze(view.integer("dim"));
  if (view.is("::squeeze")) return undo_squeeze(view.integers("dim"), base, value);
  if (view.is("::select")) return base.op("select_scatter", {value, view["dim"], view["index"]});
  if (view.is("::slice")) {
    return base.op("slice_scatter", {value, view["dim"], view["start"], view["end"], view["step"]});
  }
  if (view.is("::view") && view.has("size")) return value.view(base.sizes());
  fail("we cannot lower a write through an expanded, strided or diagonal view");
}

Tensor invert_split(const Call& split, std::size_t index, const Tensor& base, const Tensor& value) {
  const Dims sizes = split.integers("split_sizes");
  const std::int64_t length = sizes.at(index);
  const std::int64_t start = std::reduce(sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(index));
  return base.op("slice_scatter", {value, base.wrap(split.integer("dim")), start, start + length});
}

}  // namespace dimscope::lowering
