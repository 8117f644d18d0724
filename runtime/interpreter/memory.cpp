#include "runtime/interpreter/memory.hpp"

#include <algorithm>
#include <utility>

#include "runtime/interpreter/memory_faults.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/tensor/relabelling.hpp"

namespace dimscope {
namespace {

/// The same logical values under the view's sizes and label, without a copy where the strides allow it.
Tensor reshape(const Tensor& base, const Tensor& view) {
  if (!base.has_data() || base.numel() != view.numel()) return view;
  auto strides = strides_as_view(base.sizes, base.strides, view.sizes);
  Tensor reshaped = strides ? base.strided(view.sizes, std::move(*strides)) : base.reshaped(view.sizes);
  reshaped.dim_order = view.dim_order;
  return reshaped;
}

Tensor relabel(const Tensor& base, Tensor view) {
  const Tensor dense = laid_out(base, base.dim_order);
  view.data = dense.data;
  view.owner = dense.owner;
  return view;
}

bool is_true_view(const Tensor& base, const Tensor& view) {
  return relabelling_keeps_values(base.sizes, base.dim_order, view.sizes, view.dim_order);
}

bool is_viewable(const Tensor& base, const Tensor& view) {
  return base.dtype == view.dtype && base.numel() == view.numel();
}

std::uint64_t bytes_of(const Tensor& tensor) { return byte_count(tensor.dtype, tensor.sizes); }

/// False only if both runs have values and they agree, in which case the datum shares them again.
bool may_differ(Datum& datum) {
  if (!datum.faithful.has_data() || !datum.reference().has_data()) return true;
  if (compare_values(datum.faithful, datum.reference())) return true;
  datum.other_reference.reset();
  return false;
}

}  // namespace

Datum viewed_as(const Datum& base, const Tensor& view) {
  Datum datum{.taint = base.taint, .writer = base.writer, .is_weight = base.is_weight};
  const bool is_true = is_true_view(base.faithful, view);
  datum.faithful = is_true ? reshape(base.faithful, view) : relabel(base.faithful, view);
  if (base.other_reference || (!is_true && base.faithful.has_data())) {
    datum.other_reference = reshape(base.reference(), view);
  }
  return datum;
}

Memory::Memory(const LoadedMethod& loaded, bool with_data)
    : loaded_(&loaded), with_data_(with_data), cells_(loaded.method.values.size()) {
  for (ValueIndex value = 0; value < std::ssize(cells_); ++value) {
    cells_[value] = {.tensor = value, .root = loaded.flow.base_of(value)};
  }
  for (const ValueIndex value : loaded.initialised) {
    if (cells_[value].root == value) write(value, initial_contents(value));
  }
}

const TensorValue* Memory::declared(ValueIndex slot) const {
  if (!numbers_.empty() && numbers_.contains(slot)) return nullptr;
  return std::get_if<TensorValue>(&value(slot));
}

void Memory::describe_value(ValueIndex value, Tensor& tensor) const {
  const TensorValue& source = *loaded_->method.tensor(value);
  const auto resized = source.dynamism == Dynamism::fixed ? resized_.end() : resized_.find(value);
  tensor.dtype = source.dtype;
  tensor.sizes = resized != resized_.end() ? resized->second : source.sizes;
  tensor.dim_order = source.dim_order;
  tensor.strides = strides_for(tensor.sizes, tensor.dim_order);
  tensor.data = nullptr;
  tensor.owner = nullptr;
  tensor.is_resizable = source.dynamism != Dynamism::fixed;
}

Tensor Memory::meta_of(ValueIndex value) const {
  Tensor tensor;
  describe_value(value, tensor);
  return tensor;
}

std::optional<Allocation> Memory::place_of(ValueIndex value) const {
  const TensorValue& root = *loaded_->method.tensor(cells_[value].root);
  return loaded_->is_planned(root) ? root.allocation : std::nullopt;
}

Datum Memory::initial_contents(ValueIndex value) const {
  const TensorValue& tensor = *loaded_->method.tensor(value);
  const auto bytes = with_data_ ? loaded_->program.contents_of(tensor) : std::nullopt;
  Datum datum{.value = value, .is_weight = tensor.is_constant()};
  if (bytes && bytes->size() >= tensor.bytes()) {
    datum.faithful = to_tensor({tensor.dtype, tensor.sizes, tensor.dim_order, bytes->slice(0, tensor.bytes())});
  } else {
    datum.faithful = meta_tensor(tensor.dtype, tensor.sizes, tensor.dim_order);
  }
  if (!is_contiguous_order(tensor.dim_order)) datum.layout_origin = value;
  return datum;
}

DatumPtr Memory::write(ValueIndex slot, Datum datum) {
  datum.value = cells_[slot].tensor;
  if (is_contiguous_order(datum.faithful.dim_order)) {
    datum.layout_origin = no_value;
  } else if (datum.layout_origin == no_value) {
    datum.layout_origin = datum.value;
  }
  if (std::get<TensorValue>(value(slot)).dynamism != Dynamism::fixed) resized_[datum.value] = datum.faithful.sizes;

  auto stored = std::make_shared<const Datum>(std::move(datum));
  if (const auto at = allocation_of(slot)) arenas_.write(*at, bytes_of(stored->faithful), stored);
  cells_[root_of(slot)].datum = stored;
  return stored;
}

DatumPtr Memory::read(ValueIndex slot, std::size_t instruction, FaultLog& log) {
  const ValueIndex value = cells_[slot].tensor;
  const ValueIndex base = loaded_->flow.values[value].view_of;
  const bool base_has_moved = base != no_value && cells_[base].tensor != base && cells_[base].tensor != value;
  if (base_has_moved && declared(base) != nullptr) return read_view_of_moved(value, instruction, log);
  DatumPtr datum = read_root(value, instruction, log);
  return datum->value == value ? datum : read_as_view(value, *datum, instruction, log);
}

/// The compiler gives a view of a branch's result the bytes that it planned for that result. But a move only points the
/// slot at the branch's own tensor, so nothing ever writes those bytes.
DatumPtr Memory::read_view_of_moved(ValueIndex value, std::size_t instruction, FaultLog& log) {
  const ValueIndex slot = loaded_->flow.values[value].view_of;
  const DatumPtr moved = read_root(cells_[slot].tensor, instruction, log);
  if (allocation_of(slot) == place_of(value)) return read_as_view(value, *moved, instruction, log);

  const Tensor view = meta_of(value);
  Datum datum{.faithful = bytes_under(value, view), .value = value};
  if (with_data_) datum.other_reference = reshape(moved->reference(), view);
  const Taint fault = log.report({FaultKey::Site::moved_base, value}, {}, FaultLog::Effect::spoils,
                                 [&] { return moved_base_fault(loaded_->method, *moved, datum, instruction); });
  datum.taint = log.merge(moved->taint, fault);
  return std::make_shared<const Datum>(std::move(datum));
}

DatumPtr Memory::read_root(ValueIndex value, std::size_t instruction, FaultLog& log) {
  const ValueIndex root = cells_[value].root;
  DatumPtr& last = cells_[root].datum;
  if (last == nullptr && loaded_->method.tensor(root)->is_constant()) {
    last = std::make_shared<const Datum>(initial_contents(root));
  }
  if (last == nullptr) return read_unwritten(value, instruction, log);

  const TensorValue& owner = *loaded_->method.tensor(root);
  const std::uint64_t size = bytes_of(last->faithful);
  if (!loaded_->is_planned(owner) || size == 0 || arenas_.intact_at(*owner.allocation, size) == last) return last;
  return read_overwritten(value, *last, instruction, log);
}

DatumPtr Memory::read_overwritten(ValueIndex value, const Datum& expected, std::size_t instruction,
                                  FaultLog& log) const {
  const Allocation at = *loaded_->method.tensor(cells_[value].root)->allocation;
  Datum datum = expected;
  datum.is_weight = false;
  datum.misplacement = nullptr;
  if (with_data_) {
    datum.faithful = arenas_.bytes_as(
        at, meta_tensor(expected.faithful.dtype, expected.faithful.sizes, expected.faithful.dim_order));
    datum.other_reference = expected.reference();
  }
  const auto pieces = arenas_.pieces_in(at, bytes_of(expected.faithful));
  const auto intruder = std::ranges::find_if(pieces, [&](const auto& piece) { return piece.datum.get() != &expected; });
  if (intruder != pieces.end() && may_differ(datum)) {
    const Taint fault = log.report({FaultKey::Site::overlap, expected.value}, {}, FaultLog::Effect::spoils, [&] {
      return overlap_fault(loaded_->method, datum, *intruder, at.arena, instruction);
    });
    datum.taint = log.merge(datum.taint, fault);
  }
  return std::make_shared<const Datum>(std::move(datum));
}

DatumPtr Memory::read_unwritten(ValueIndex value, std::size_t instruction, FaultLog& log) {
  const Tensor meta = meta_of(value);
  const TensorValue& root = *loaded_->method.tensor(cells_[value].root);
  if (!root.allocation && meta.numel() > 0) {
    abort_process(fmt::format("value {} is read while it has no memory", value));
  }
  Datum datum{.faithful = meta, .value = value};
  if (with_data_) datum.faithful = zeros_tensor(meta.dtype, meta.sizes, meta.dim_order);
  if (meta.numel() == 0 || !loaded_->is_planned(root)) return std::make_shared<const Datum>(std::move(datum));

  const FaultKey key{FaultKey::Site::unwritten, value};
  const auto pieces = arenas_.pieces_in(*root.allocation, bytes_of(meta));
  if (pieces.empty()) {
    log.report({FaultKey::Site::unwritten_state}, static_cast<std::int32_t>(instruction), FaultLog::Effect::none,
               [&] { return unwritten_fault(loaded_->method, value, nullptr, instruction); });
    return std::make_shared<const Datum>(std::move(datum));
  }
  if (with_data_) datum.other_reference = std::exchange(datum.faithful, arenas_.bytes_as(*root.allocation, meta));
  datum.taint = log.report(key, {}, FaultLog::Effect::spoils, [&] {
    return unwritten_fault(loaded_->method, value, pieces.front().datum.get(), instruction);
  });
  return std::make_shared<const Datum>(std::move(datum));
}

DatumPtr Memory::read_as_view(ValueIndex value, const Datum& base, std::size_t instruction, FaultLog& log) const {
  const Tensor view = meta_of(value);
  if (!is_viewable(base.faithful, view)) {
    // Not a reshape, so there is nothing to compare it with.
    const bool is_constant = loaded_->method.tensor(value)->is_constant();
    Datum datum = is_constant ? initial_contents(value) : Datum{bytes_under(value, view), {}, base.taint, value};
    return std::make_shared<const Datum>(std::move(datum));
  }
  Datum datum = viewed_as(base, view);
  datum.value = value;
  if (!is_contiguous_order(view.dim_order)) datum.layout_origin = base.layout_origin;
  if (is_true_view(base.faithful, view)) {
    if (counts_as_contiguous(view)) datum.misplacement = base.misplacement;
  } else {
    if (base.taint == Taint::none && counts_as_contiguous(view)) {
      datum.misplacement = std::make_shared<const Misplacement>(base.faithful.sizes, base.faithful.dim_order);
    }
    Datum alone = viewed_as({.faithful = base.faithful}, view);
    const auto describe = [&] { return view_fault(loaded_->method, base, value, alone, instruction); };
    if (may_differ(alone)) {
      const Taint fault = log.report({FaultKey::Site::view, value}, {}, FaultLog::Effect::spoils, describe);
      datum.taint = log.merge(datum.taint, fault);
    } else if (!base.is_weight) {
      log.report({FaultKey::Site::hidden_view, value}, {}, FaultLog::Effect::none,
                 [&] { return hidden_by_inputs(describe()); });
    }
  }
  return std::make_shared<const Datum>(std::move(datum));
}

Tensor Memory::bytes_under(ValueIndex value, const Tensor& meta) const {
  if (!with_data_) return meta;
  const auto at = place_of(value);
  return at ? arenas_.bytes_as(*at, meta) : zeros_tensor(meta.dtype, meta.sizes, meta.dim_order);
}

bool Memory::has_leftovers(ValueIndex slot, const Tensor& meta) const {
  const auto at = allocation_of(slot);
  return at && !arenas_.pieces_in(*at, bytes_of(meta)).empty();
}

void Memory::check_resize(ValueIndex slot, DimsView sizes, ErrorCode code) const {
  const auto& tensor = std::get<TensorValue>(value(slot));
  if (std::ranges::equal(sizes, tensor.sizes)) return;
  const auto refuse_because = [&](const std::string& reason) {
    refuse(fmt::format("cannot be resized to {}: {}", format_sizes(sizes), reason), code);
  };
  if (sizes.size() != tensor.sizes.size()) refuse_because(fmt::format("its rank is {}", tensor.sizes.size()));
  if (tensor.dynamism == Dynamism::fixed) refuse_because(fmt::format("it is static, {}", format_sizes(tensor.sizes)));
  // The real runtime bounds the element count, and not each size.
  const std::int64_t bound = element_count(tensor.sizes);
  if (!fits_element_count(sizes, bound)) {
    refuse_because(fmt::format("its bound is {}, or {} elements", format_sizes(tensor.sizes), bound));
  }
}

void Memory::point_at(ValueIndex view, ValueIndex base, Dims sizes) {
  const ValueIndex value = cells_[view].tensor;
  cells_[value].root = root_of(base);
  resized_[value] = std::move(sizes);
}

void Memory::move(ValueIndex from, ValueIndex to) {
  if (const auto moved = number(from)) return set_number(to, *moved);
  numbers_.erase(to);
  cells_[to].tensor = cells_[from].tensor;
}

std::optional<Number> Memory::number(ValueIndex slot) const {
  if (!numbers_.empty()) {
    if (const auto found = numbers_.find(slot); found != numbers_.end()) return found->second;
  }
  const Value& held = value(slot);
  if (const auto* integer = std::get_if<std::int64_t>(&held)) return Number{*integer, *integer};
  if (const auto* real = std::get_if<double>(&held)) return Number{*real, *real};
  if (const auto* flag = std::get_if<bool>(&held)) return Number{*flag, *flag};
  return std::nullopt;
}

}  // namespace dimscope
