#include "passes/meta/views.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "model/base/limits.hpp"
#include "passes/meta/strides.hpp"
#include "runtime/kernels/view_geometry.hpp"
#include "runtime/tensor/refusal.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

using namespace geometry;

Views one(TensorVal val) { return {.vals = {std::move(val)}}; }

template <Rule rule>
Views just(const Call& call, Self self) {
  return one(rule(call, self));
}

Views copied(DType dtype, Dims sizes, Dims strides) {
  return {.vals = {{.dtype = dtype, .sizes = std::move(sizes), .strides = std::move(strides)}}, .needs_copy = true};
}

Views reshaped(Self self, const Dims& asked) {
  const Dims sizes = resolve_view_sizes(asked, element_count(self.sizes));
  validate_sizes(sizes);
  const std::optional<Dims> strides = view_strides(self, sizes);
  if (!strides) return copied(self.dtype, sizes, contiguous_strides(sizes));
  return one({.dtype = self.dtype, .sizes = sizes, .strides = *strides, .storage_offset = self.storage_offset});
}

/// Reshapes so that `sizes` stand in place of the dims from `first` to `last`.
Views with_dims_replaced(Self self, std::int64_t first, std::int64_t last, const Dims& sizes) {
  require(first <= last, "start_dim comes after end_dim");
  const Dims middle = resolve_view_sizes(sizes, element_count(DimsView(self.sizes).subspan(first, last - first + 1)));
  Dims result = self.sizes;
  result.insert(result.erase(result.begin() + first, result.begin() + last + 1), middle.begin(), middle.end());
  return reshaped(self, result);
}

Views pieces(Self self, std::int64_t dim, const Dims& lengths) {
  Views views;
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    views.vals.push_back(narrowed(self, dim, start, length));
    start += length;
  }
  require(start == self.sizes[dim], "the pieces cover {} of {} elements", start, self.sizes[dim]);
  return views;
}

Views equal_pieces(Self self, std::int64_t dim, std::int64_t length) {
  const std::int64_t total = self.sizes[dim];
  if (total == 0) return one(self);
  require(length > 0, "the size of a piece must be positive");
  limits::nodes.enforce(total / length);
  Dims lengths(total / length, length);
  if (total % length != 0) lengths.push_back(total % length);
  return pieces(self, dim, lengths);
}

Views alias(const Call&, Self self) { return one(self); }
Views reshape(const Call& call, Self self) { return reshaped(self, call.ints(1)); }
Views reshape_as(const Call& call, Self self) { return reshaped(self, call.tensor(1).sizes); }
Views expand_as(const Call& call, Self self) { return one(expanded(self, call.tensor(1).sizes)); }
Views transpose_matrix(const Call&, Self self) { return one(rank_of(self) < 2 ? self : swapped(self, -2, -1)); }

Views view(const Call& call, Self self) {
  if (call.has("dtype")) cannot_tell("we do not follow a view as another dtype");
  return reshape(call, self);
}

Views flatten(const Call& call, Self self) {
  if (self.sizes.empty()) return reshaped(self, {1});
  return with_dims_replaced(self, axis(self, call.integer(1)), axis(self, call.integer(2)), {-1});
}

Views unflatten(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer(1));
  return with_dims_replaced(self, dim, dim, call.ints(2));
}

Views reverse_dims(const Call&, Self self) {
  Dims dims = contiguous_order(self.sizes.size());
  std::ranges::reverse(dims);
  return one(with_dims(self, dims));
}

Views move_dim(const Call& call, Self self) {
  const std::int64_t source = axis(self, call.integer(1));
  Dims dims = contiguous_order(self.sizes.size());
  dims.erase(dims.begin() + source);
  dims.insert(dims.begin() + axis(self, call.integer(2)), source);
  return one(with_dims(self, dims));
}

Views split(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer("dim"));
  if (std::holds_alternative<Dims>(call[1])) return pieces(self, dim, call.ints(1));
  return equal_pieces(self, dim, call.integer(1));
}

Views chunk(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer("dim"));
  require(call.integer("chunks") > 0, "the number of chunks must be positive");
  return equal_pieces(self, dim, 1 + (self.sizes[dim] - 1) / call.integer("chunks"));
}

Views unbind(const Call& call, Self self) {
  const std::int64_t dim = axis(self, call.integer("dim"));
  limits::nodes.enforce(self.sizes[dim]);
  Views views;
  for (std::int64_t index = 0; index < self.sizes[dim]; ++index) views.vals.push_back(selected(self, dim, index));
  return views;
}

Views as_strided(const Call& call, Self self) {
  return one(
      {self.dtype, call.ints("size"), call.ints("stride"), call.integer_or("storage_offset", self.storage_offset)});
}

Views make_contiguous(const Call& call, Self self) {
  const Dims strides = requested_strides(call, self.sizes).value_or(contiguous_strides(self.sizes));
  if (same_addresses(self, {.sizes = self.sizes, .strides = strides})) return one(self);
  return copied(self.dtype, self.sizes, strides);
}

/// Unlike contiguous, `to` goes by the suggested format, and so relabels a tensor that is dense in both.
Views convert(const Call& call, Self self) {
  const DType dtype = call.has("other") ? call.tensor("other").dtype : call.dtype_or("dtype", self.dtype);
  const std::optional<Dims> strides = requested_strides(call, self.sizes);
  const bool to_contiguous = call.integer_or("memory_format", 0) == static_cast<int>(MemoryFormat::contiguous);
  const bool keeps_format = !strides || to_contiguous != suggests_channels_last(self);
  if (dtype == self.dtype && keeps_format && !(call.has("copy") && call.boolean("copy"))) return one(self);
  return copied(dtype, self.sizes, strides.value_or(preserved_strides(self)));
}

using ViewRule = Views (*)(const Call&, Self);

const std::map<std::string_view, ViewRule>& view_rules() {
  static const std::map<std::string_view, ViewRule> rules = {
      {"_unsafe_view", reshape},
      {"alias", alias},
      {"as_strided", as_strided},
      {"broadcast_to", just<geometry::expand>},
      {"chunk", chunk},
      {"contiguous", make_contiguous},
      {"detach", alias},
      {"detach_", alias},
      {"diagonal", just<geometry::diagonal>},
      {"expand", just<geometry::expand>},
      {"expand_as", expand_as},
      {"flatten", flatten},
      {"lift_fresh", alias},
      {"mT", transpose_matrix},
      {"moveaxis", move_dim},
      {"movedim", move_dim},
      {"narrow", just<geometry::narrow>},
      {"numpy_T", reverse_dims},
      {"permute", just<geometry::permute>},
      {"reshape", reshape},
      {"reshape_as", reshape_as},
      {"select", just<geometry::select>},
      {"slice", just<geometry::slice>},
      {"split", split},
      {"split_with_sizes", split},
      {"squeeze", just<geometry::squeeze>},
      {"swapaxes", just<geometry::transpose>},
      {"swapdims", just<geometry::transpose>},
      {"t", transpose_matrix},
      {"to", convert},
      {"transpose", just<geometry::transpose>},
      {"type_as", convert},
      {"unbind", unbind},
      {"unflatten", unflatten},
      {"unfold", just<geometry::unfold>},
      {"unsqueeze", just<geometry::unsqueeze>},
      {"view", view},
      {"view_as", reshape_as},
  };
  return rules;
}

constexpr std::string_view copy_suffix = "_copy";

ViewRule find_rule(std::string_view target) {
  std::string_view name = short_operator_name(target);
  if (name.ends_with(copy_suffix)) name.remove_suffix(copy_suffix.size());
  const auto rule = view_rules().find(name);
  return rule == view_rules().end() || !target.starts_with("aten::") ? nullptr : rule->second;
}

}  // namespace

bool is_view_operator(std::string_view target) { return find_rule(target) != nullptr; }

bool copies_its_view(const Schema& schema) { return short_operator_name(schema.name).ends_with(copy_suffix); }

std::optional<Views> infer_views(const Call& call, const TensorVal& self) {
  const ViewRule rule = find_rule(call.schema->name);
  if (rule == nullptr) return std::nullopt;
  Views views = rule(call, {self.dtype, self.sizes, self.strides, self.storage_offset});
  for (const TensorVal& val : views.vals) storage_extent(val);
  return views;
}

std::optional<Dims> requested_strides(const Call& call, DimsView sizes) {
  if (call.has("dim_order")) {
    const Dims& order = call.ints("dim_order");
    require(order.size() == sizes.size() && is_permutation(order), "{} is no dim order for sizes {}",
            format_order(order), format_sizes(sizes));
    return strides_for(sizes, order);
  }
  const auto format =
      static_cast<MemoryFormat>(call.integer_or("memory_format", static_cast<int>(MemoryFormat::preserve)));
  if (format == MemoryFormat::preserve) return std::nullopt;
  if (format == MemoryFormat::contiguous) return contiguous_strides(sizes);
  const std::size_t rank = format == MemoryFormat::channels_last ? 4 : 5;
  require(sizes.size() == rank, "channels-last needs rank {}, not sizes {}", rank, format_sizes(sizes));
  return strides_for(sizes, channels_last_order(rank));
}

std::int64_t storage_extent(const TensorVal& val) {
  constexpr auto most = static_cast<std::int64_t>(limits::tensor_elements.most);
  validate_sizes(val.sizes);
  require(val.strides.size() == val.sizes.size(), "sizes and strides differ in number");
  require(val.storage_offset >= 0 && val.storage_offset <= most, "the storage offset is out of range");
  std::int64_t last = val.storage_offset;
  for (std::size_t dim = 0; dim < val.sizes.size(); ++dim) {
    require(val.strides[dim] >= 0 && val.strides[dim] <= most &&
                geometry::product(val.sizes[dim], val.strides[dim]) <= most,
            "a stride is out of range");
    last += std::max<std::int64_t>(val.sizes[dim] - 1, 0) * val.strides[dim];
  }
  return element_count(val.sizes) == 0 ? 0 : last + 1;
}

}  // namespace dimscope
