#include "passes/repair/relayout.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/base/error.hpp"
#include "model/program/program_graph.hpp"
#include "passes/repair/layout_choice.hpp"
#include "passes/repair/layout_options.hpp"
#include "passes/repair/method_builder.hpp"

// A tensor that is wanted in several dim orders becomes several values, its forms. Right after each write of one form
// we copy it to the others, so that a copy runs whenever its readers do, whatever the control flow.

namespace dimscope {
namespace {

struct Form {
  DimOrder order;
  ValueIndex value = no_value;  ///< In the new method, once it is there.
};

class Rewriter {
 public:
  Rewriter(const Program& program, const Method& method, const Target& target, Weights weights)
      : program_(program),
        method_(method),
        flow_(analyse_dataflow(method)),
        choice_(choose_layouts(program, method, flow_, target)),
        inputs_(method.inputs.begin(), method.inputs.end()),
        forms_(method.values.size()),
        builder_(method, program.methods.size() > 1),
        weights_(weights) {}

  Relayout rewrite() && {
    list_forms();
    const auto first_form = [this](ValueIndex index) { return value_for(index, forms_[index].front().order); };
    std::vector<ValueIndex> inputs;
    for (const ValueIndex input : method_.inputs) inputs.push_back(builder_.carry(input, first_form));
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      if (is_given(index)) spread(index, forms_[index].front().order, fmt::format("value {} on entry", index));
    }
    for (std::size_t i = 0; i < method_.instructions.size(); ++i) rewrite_instruction(i);
    std::vector<ValueIndex> outputs;
    for (const ValueIndex output : method_.outputs) outputs.push_back(carry_output(output, outputs.size()));

    if (reordered_ > 0) {
      result_.changes.push_back(fmt::format("changed the dim order of {}", counted(reordered_, "result")));
    }
    if (rewritten_ > 0) {
      result_.changes.push_back(fmt::format("stored {} in another dim order", counted(rewritten_, "weight")));
    }
    result_.method = std::move(builder_).finish(std::move(inputs), std::move(outputs));
    result_.method.input_structure = method_.input_structure;
    result_.method.output_structure = method_.output_structure;
    return std::move(result_);
  }

 private:
  /// A tensor that the caller or the loader fills, in its present order.
  [[nodiscard]] bool is_given(ValueIndex index) const {
    return method_.tensor(index) != nullptr && (flow_.values[index].is_state || inputs_.contains(index));
  }

  Form& form_of(ValueIndex index, const DimOrder& order) {
    std::vector<Form>& forms = forms_[index];
    const auto found = std::ranges::find(forms, order, &Form::order);
    return found != forms.end() ? *found : forms.emplace_back(order);
  }

  [[nodiscard]] DimOrder contiguous_for(ValueIndex index) const {
    return contiguous_order(method_.tensor(index)->sizes.size());
  }

  /// A tensor's first form is the one that it comes into being in.
  void list_forms() {
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      if (is_given(index)) form_of(index, method_.tensor(index)->dim_order);
      if (flow_.values[index].view_of != no_value) form_of(index, contiguous_for(index));
    }
    for (const auto& orders : choice_.orders) {
      for (const auto& [index, order] : orders) form_of(index, order);
    }
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      const ValueIndex base = flow_.values[index].view_of;
      if (base == no_value) continue;
      form_of(choice_.tensor_of[base], contiguous_for(base));
      if (forms_[index].size() > 1) views_with_copies_.emplace(choice_.tensor_of[base], index);
    }
    for (const ValueIndex output : method_.outputs) {
      const TensorValue* tensor = method_.tensor(output);
      const ValueIndex index = choice_.tensor_of[output];
      if (tensor != nullptr && (is_copyable_order(tensor->dim_order) || forms_[index].empty())) {
        form_of(index, tensor->dim_order);
      }
    }
  }

  ValueIndex add_weight(ValueIndex index, const DimOrder& order) {
    TensorValue weight = *method_.tensor(index);
    const TensorValue& stored = *method_.tensor(flow_.base_of(index));
    const bool is_in_order = flow_.base_of(index) == index || is_contiguous_order(stored.dim_order);
    if (order == weight.dim_order && is_in_order) return builder_.add_tensor(std::move(weight));

    const std::optional<Bytes> bytes = program_.contents_of(stored);
    if (!bytes) fail("value {} must be stored in another dim order, and its contents are not at hand", index);
    if (weights_ == Weights::moved) {
      const Array logical =
          with_dim_order({stored.dtype, stored.sizes, stored.dim_order, *bytes}, contiguous_order(stored.sizes.size()));
      weight.data = with_dim_order({weight.dtype, weight.sizes, contiguous_for(index), logical.bytes}, order).bytes;
    }
    if (weight.contents == Contents::external) {
      result_.changes.push_back(fmt::format("moved {} from the .ptd into the program", weight.name));
    }
    weight.contents = Contents::embedded;
    weight.dim_order = order;
    ++rewritten_;
    return builder_.add_tensor(std::move(weight));
  }

  ValueIndex add_form(ValueIndex index, const DimOrder& order) {
    const TensorValue& present = *method_.tensor(index);
    if (present.is_constant()) return add_weight(index, order);
    TensorValue tensor = present;
    tensor.dim_order = order;
    const DimOrder first = forms_[index].front().order;
    const ValueIndex base = flow_.values[index].view_of;
    if (order == first && base != no_value) {
      return builder_.add_view(value_for(choice_.tensor_of[base], contiguous_for(base)), std::move(tensor));
    }
    if (order != first && can_relabel(tensor, first, order) && !is_moved_into(index)) {
      return builder_.add_view(value_for(index, first), std::move(tensor));
    }
    // One form inherits the tensor's storage, be that an initial value or the caller's memory. The rest are planned.
    const bool keeps_order = std::ranges::contains(forms_[index], present.dim_order, &Form::order);
    if (order == (keeps_order ? present.dim_order : first)) {
      return builder_.carry_tensor(std::move(tensor), flow_.values[index].is_state);
    }
    return builder_.add_tensor({.dtype = tensor.dtype,
                                .sizes = tensor.sizes,
                                .dim_order = order,
                                .dynamism = tensor.dynamism,
                                .allocation = Allocation{.arena = 1}});
  }

  /// Such a tensor's own place is never written, so a view of that place would read nothing.
  [[nodiscard]] bool is_moved_into(ValueIndex index) const {
    const std::int32_t writer = flow_.values[index].writer;
    return writer != before_first_instruction && std::holds_alternative<MoveCall>(method_.instructions[writer]);
  }

  ValueIndex value_for(ValueIndex index, const DimOrder& order) {
    Form& form = form_of(index, order);
    if (form.value == no_value) form.value = add_form(index, order);
    return form.value;
  }

  /// Brings a tensor's other forms, and its views' other forms, up to date with the one that was written.
  void spread(ValueIndex index, const DimOrder& written, const std::string& what) {
    const ValueIndex from = value_for(index, written);
    for (const Form& form : forms_[index]) {
      const ValueIndex to = value_for(index, form.order);
      const bool shares_bytes =
          builder_.tensor(to).allocation && builder_.tensor(to).allocation == builder_.tensor(from).allocation;
      if (to == from || shares_bytes) continue;
      if (!is_copyable_order(form.order)) {
        fail("{} is needed as {}, which no kernel can write", what, format_order(form.order));
      }
      builder_.add_layout_copy(from, to);
      ++result_.copies;
      result_.changes.push_back(fmt::format("added a copy of {}, {}, from {} to {}", what,
                                            format_sizes(builder_.tensor(to).sizes), describe_order(written),
                                            describe_order(form.order)));
    }
    for (auto [view, end] = views_with_copies_.equal_range(index); view != end; ++view) {
      if (!method_.tensor(view->second)->is_constant()) {
        spread(view->second, contiguous_for(view->second), "a view of " + what);
      }
    }
  }

  void rewrite_instruction(std::size_t instruction) {
    const auto& orders = choice_.orders[instruction];
    const auto order_of = [&](ValueIndex index) -> const DimOrder& {
      const auto chosen = std::ranges::find(orders, index, &std::pair<ValueIndex, DimOrder>::first);
      return chosen != orders.end() ? chosen->second : method_.tensor(index)->dim_order;
    };
    builder_.carry_instruction(instruction, [&](ValueIndex name) {
      const ValueIndex index = choice_.tensor_of[name];
      return value_for(index, order_of(index));
    });
    const Access& access = flow_.access[instruction];
    for (const ValueIndex name : access.writes) {
      if (method_.tensor(name) == nullptr || (renames_in_place(access) && name == access.alias->name)) continue;
      const ValueIndex index = choice_.tensor_of[name];
      reordered_ += order_of(index) != method_.tensor(index)->dim_order ? 1 : 0;
      const ValueIndex base = choice_.tensor_of[flow_.base_of(index)];
      if (forms_[index].size() == 1 && base == index && !views_with_copies_.contains(index)) continue;
      const std::string what = "the result of " + instruction_node_name(method_, instruction);
      spread(index, order_of(index), what);
      if (base != index) spread(base, contiguous_for(base), what);
    }
  }

  ValueIndex carry_output(ValueIndex output, std::size_t position) {
    return builder_.carry(output, [&](ValueIndex name) {
      const ValueIndex index = choice_.tensor_of[name];
      const DimOrder& present = method_.tensor(name)->dim_order;
      if (std::ranges::contains(forms_[index], present, &Form::order)) return value_for(index, present);
      const DimOrder instead = forms_[index].front().order;
      result_.changes.push_back(fmt::format("output {} is now {}, since no kernel here writes {}", position,
                                            describe_order(instead), format_order(present)));
      return value_for(index, instead);
    });
  }

  const Program& program_;
  const Method& method_;
  Dataflow flow_;
  LayoutChoice choice_;
  std::unordered_set<ValueIndex> inputs_;
  std::vector<std::vector<Form>> forms_;
  std::multimap<ValueIndex, ValueIndex> views_with_copies_;  ///< By base.
  MethodBuilder builder_;
  Weights weights_;
  std::size_t reordered_ = 0;
  std::size_t rewritten_ = 0;
  Relayout result_;
};

}  // namespace

Relayout relayout(const Program& program, const Method& method, const Target& target, Weights weights) {
  return Rewriter(program, method, target, weights).rewrite();
}

}  // namespace dimscope
