#include "model/program/dataflow.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "model/graph/schema.hpp"

namespace dimscope {
namespace {

void append_opened(const Method& method, ValueIndex index, std::vector<ValueIndex>& into) {
  const Value& value = method.values[index];
  if (const auto* ints = std::get_if<IntList>(&value)) {
    into.insert(into.end(), ints->items.begin(), ints->items.end());
  } else if (const auto* tensors = std::get_if<TensorList>(&value)) {
    std::ranges::copy_if(tensors->items, std::back_inserter(into),
                         [&](ValueIndex item) { return method.tensor(item); });
  } else if (!std::holds_alternative<std::monostate>(value)) {
    into.push_back(index);
  }
}

/// With no schema we still know that the last argument repeats the results.
Access unknown_kernel_access(const Method& method, const KernelCall& call) {
  Access access;
  if (call.args.empty()) return access;
  append_opened(method, call.args.back(), access.writes);
  for (const ValueIndex arg : call.args) append_opened(method, arg, access.reads);
  std::erase_if(access.reads, [&](ValueIndex value) { return std::ranges::contains(access.writes, value); });
  return access;
}

Access kernel_access(const Method& method, const KernelCall& call, const Schema& schema) {
  Access access;
  const std::size_t count = schema.parameters.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (!schema.parameters[i].is_out) append_opened(method, call.args[i], access.reads);
    if (schema.parameters[i].is_written) append_opened(method, call.args[i], access.writes);
  }
  if (call.args.size() == count || schema.returns.empty()) return access;

  // A return slot of its own holds a scalar, or a second name for the first argument: in-place operators and et_view.
  const ValueIndex result = call.args.back();
  if (std::holds_alternative<TensorList>(method.values[result]) || std::ranges::contains(access.writes, result)) {
    return access;
  }
  if (method.tensor(result) != nullptr && count > 0) {
    access.alias = Alias{.name = result, .of = access.writes.empty() ? call.args[0] : access.writes[0]};
  }
  access.writes.push_back(result);
  return access;
}

/// Tensors that may be two labels on the same bytes agree in this.
using Place = std::tuple<Allocation, std::uint32_t, DType, std::int64_t>;

std::optional<Place> place_of(const TensorValue* tensor) {
  if (tensor == nullptr) return std::nullopt;
  const std::int64_t count = element_count(tensor->sizes);
  if (tensor->allocation) return Place(*tensor->allocation, 0, tensor->dtype, count);
  if (tensor->contents == Contents::embedded) return Place({}, tensor->data_index, tensor->dtype, count);
  return std::nullopt;
}

class Analysis {
 public:
  explicit Analysis(const Method& method)
      : method_(method), facts_(method.values.size()), end_(static_cast<std::int32_t>(method.instructions.size())) {
    flow_.values.resize(method.values.size());
    for (const std::string& name : method.operators) schemas_.push_back(find_schema(name));
  }

  Dataflow run() && {
    link_values_in_one_place();
    for (const ValueIndex input : method_.inputs) facts_[input].is_defined = facts_[input].is_touched = true;
    flow_.access.reserve(end_);
    for (std::int32_t i = 0; i < end_; ++i) record(i, std::visit(*this, method_.instructions[i]));
    for (const ValueIndex output : method_.outputs) note_read(output, end_);
    find_views_and_state();
    extend_lifetimes();
    return std::move(flow_);
  }

  Access operator()(const KernelCall& call) const {
    const Schema* schema = schemas_[call.op];
    const bool fits = schema != nullptr && schema->parameters.size() <= call.args.size();
    return fits ? kernel_access(method_, call, *schema) : unknown_kernel_access(method_, call);
  }
  Access operator()(const DelegateCall& call) const {
    const std::size_t inputs = delegate_input_count(call);
    Access access;
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      append_opened(method_, call.args[i], i < inputs ? access.reads : access.writes);
    }
    return access;
  }
  Access operator()(const MoveCall& call) const { return {{call.from}, {call.to}, Alias{call.to, call.from}}; }
  Access operator()(const JumpFalseCall& call) const { return {.reads = {call.condition}}; }
  Access operator()(const FreeCall&) const { return {}; }

 private:
  struct Facts {
    ValueIndex earlier_twin = no_value;  ///< The nearest lower value in the same place.
    bool is_defined = false;             ///< An input, or written whole before any read.
    bool is_touched = false;
    bool is_read = false;
  };

  void link_values_in_one_place() {
    std::map<Place, ValueIndex> latest;
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      const auto place = place_of(method_.tensor(index));
      if (!place) continue;
      facts_[index].earlier_twin = std::exchange(latest.try_emplace(*place, no_value).first->second, index);
    }
  }

  /// Nothing marks where the outputs begin. They are new values, emitted in a row, that nothing has written yet. A
  /// static view can look the same, but then it is the only way to read a result that would otherwise be dead.
  [[nodiscard]] std::size_t delegate_input_count(const DelegateCall& call) const {
    std::size_t count = call.args.empty() ? 0 : call.args.size() - 1;
    for (; count > 0; --count) {
      const ValueIndex index = call.args[count - 1];
      const TensorValue* tensor = method_.tensor(index);
      if (tensor == nullptr || tensor->contents != Contents::none || facts_[index].is_touched) break;
      if (index + 1 != call.args[count]) break;
      const ValueIndex twin = facts_[index].earlier_twin;
      if (twin != no_value && facts_[twin].is_defined && !facts_[twin].is_read) break;
    }
    return count;
  }

  void touch(ValueIndex index, std::int32_t at) {
    facts_[index].is_touched = true;
    std::optional<Lifetime>& lifetime = flow_.values[index].lifetime;
    lifetime = Lifetime{lifetime ? lifetime->first : at, at};
  }

  void note_read(ValueIndex index, std::int32_t at) {
    touch(index, at);
    facts_[index].is_read = true;
    const ValueIndex twin = facts_[index].earlier_twin;
    if (!facts_[index].is_defined && twin != no_value) facts_[twin].is_read = true;
  }

  void record(std::int32_t at, Access access) {
    for (const ValueIndex index : access.reads) note_read(index, at);
    for (const ValueIndex index : access.writes) {
      if (!facts_[index].is_touched) facts_[index].is_defined = true;
      if (flow_.values[index].writer == before_first_instruction) flow_.values[index].writer = at;
      touch(index, at);
    }
    flow_.access.push_back(std::move(access));
  }

  /// The emitter numbers values in graph order, and the planner puts nothing else in a base's place until its last
  /// view is read. So a view's base is the nearest lower value in its place.
  [[nodiscard]] ValueIndex base_of_view(ValueIndex index, const TensorValue& tensor) const {
    const ValueIndex twin = facts_[index].earlier_twin;
    if (twin == no_value) return no_value;
    // Equal constants share their bytes too. Only a constant that nothing else reads was emitted for a view's sake.
    // A view of a mutable buffer repeats the buffer's initial value, if that has one.
    const TensorValue& base = *method_.tensor(flow_.base_of(twin));
    const bool repeats_contents = tensor.contents == base.contents && tensor.data_index == base.data_index;
    const bool is_view =
        tensor.is_constant() ? !facts_[twin].is_touched : tensor.contents == Contents::none || repeats_contents;
    return is_view ? flow_.base_of(twin) : no_value;
  }

  void find_views_and_state() {
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      const TensorValue* tensor = method_.tensor(index);
      if (tensor == nullptr || facts_[index].is_defined) continue;
      ValueFlow& value = flow_.values[index];
      value.view_of = base_of_view(index, *tensor);
      if (!facts_[index].is_touched) continue;
      const ValueIndex base = flow_.base_of(index);
      flow_.values[base].is_state = tensor->allocation && !facts_[base].is_defined;
    }
  }

  void extend(ValueIndex index, const Lifetime& by) {
    std::optional<Lifetime>& lifetime = flow_.values[index].lifetime;
    if (!lifetime) lifetime = by;
    lifetime->last = std::max(lifetime->last, by.last);
  }

  void extend_to_base(ValueIndex index) {
    const ValueFlow& value = flow_.values[index];
    if (value.view_of != no_value && value.lifetime) extend(value.view_of, *value.lifetime);
  }

  void extend_lifetimes() {
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) extend_to_base(index);
    for (std::int32_t i = end_; i-- > 0;) {
      const std::optional<Alias>& alias = flow_.access[i].alias;
      if (!alias) continue;
      extend(alias->of, *flow_.values[alias->name].lifetime);
      extend_to_base(alias->of);
    }
    for (const ValueIndex input : method_.inputs) {
      extend(input, {0, 0});
      flow_.values[input].lifetime->first = 0;
    }
    for (ValueFlow& value : flow_.values) {
      if (value.is_state) value.lifetime = Lifetime{0, end_};
    }
  }

  const Method& method_;
  std::vector<const Schema*> schemas_;
  std::vector<Facts> facts_;
  std::int32_t end_;
  Dataflow flow_;
};

}  // namespace

Dataflow analyse_dataflow(const Method& method) { return Analysis(method).run(); }

}  // namespace dimscope
