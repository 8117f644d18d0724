#include "passes/repair/layout_choice.hpp"

#include <algorithm>
#include <numeric>

#include "model/base/error.hpp"
#include "passes/repair/layout_options.hpp"
#include "passes/repair/min_cut.hpp"

// Each instruction's reads, and its results, are a vertex: contiguous on the source side of a cut, and in their other
// orders on the sink side. A tensor needs a copy when its uses lie on both sides, so the cheapest cut has the fewest.

namespace dimscope {
namespace {

using Vertex = MinCut::Vertex;
constexpr Vertex always_contiguous = MinCut::source;
constexpr Vertex always_other = MinCut::sink;

struct Sides {
  Vertex reads = always_contiguous;
  Vertex results = always_contiguous;
};

/// Something that sees a tensor: in `other` if its vertex ends on the sink side, else contiguous.
struct Use {
  Vertex vertex = always_contiguous;
  DimsView other;
  bool is_origin = false;
};

class Chooser {
 public:
  Chooser(const Method& method, const Dataflow& flow, std::vector<LayoutOptions> options)
      : method_(method), flow_(flow), options_(std::move(options)), uses_(method.values.size()) {}

  LayoutChoice choose() && {
    name_tensors();
    add_boundary_uses();
    for (const LayoutOptions& options : options_) add_instruction(options);
    for (ValueIndex index = 0; index < std::ssize(uses_); ++index) add_costs(index);
    const std::vector<bool> is_contiguous = cut_.solve();
    for (std::size_t i = 0; i < options_.size(); ++i) {
      auto& orders = choice_.orders.emplace_back();
      for (const auto& [value, is_result, other] : options_[i].operands) {
        const Vertex vertex = is_result ? sides_[i].results : sides_[i].reads;
        orders.emplace_back(choice_.tensor_of[value], is_contiguous[vertex] ? contiguous_order(other.size()) : other);
      }
    }
    return std::move(choice_);
  }

 private:
  void name_tensors() {
    choice_.tensor_of.resize(method_.values.size());
    std::iota(choice_.tensor_of.begin(), choice_.tensor_of.end(), 0);
    for (const Access& access : flow_.access) {
      if (!renames_in_place(access)) continue;
      const TensorValue* result = method_.tensor(access.alias->name);
      const TensorValue* operand = method_.tensor(access.alias->of);
      if (result == nullptr || operand == nullptr || result->sizes.size() != operand->sizes.size()) {
        fail("value {} is the result of writing value {} in place, but they are not tensors of one rank",
             access.alias->name, access.alias->of);
      }
      choice_.tensor_of[access.alias->name] = choice_.tensor_of[access.alias->of];
    }
  }

  void add_use(ValueIndex value, Vertex vertex, DimsView other, bool is_origin) {
    uses_[choice_.tensor_of[value]].push_back(
        {is_contiguous_order(other) ? always_contiguous : vertex, other, is_origin});
  }

  void add_present_use(ValueIndex value, bool is_origin) {
    if (const TensorValue* tensor = method_.tensor(value)) add_use(value, always_other, tensor->dim_order, is_origin);
  }

  void add_boundary_uses() {
    for (const ValueIndex input : method_.inputs) add_present_use(input, true);
    for (const ValueIndex output : method_.outputs) {
      const TensorValue* tensor = method_.tensor(output);
      if (tensor != nullptr && is_copyable_order(tensor->dim_order)) add_present_use(output, false);
    }
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      const ValueFlow& value = flow_.values[index];
      if (value.is_state) add_present_use(index, true);
      if (value.view_of == no_value) continue;
      add_use(value.view_of, always_contiguous, {}, false);
      add_use(index, always_contiguous, {}, true);
    }
  }

  Sides add_sides(const LayoutOptions& options) {
    if (options.freedom == LayoutOptions::Freedom::contiguous) return {};
    if (options.freedom == LayoutOptions::Freedom::fixed) return {always_other, always_other};
    const Vertex reads = cut_.add_vertex();
    if (!options.converts_from_contiguous && !options.converts_to_contiguous) return {reads, reads};
    const Vertex results = cut_.add_vertex();
    if (!options.converts_from_contiguous) cut_.add_edge(reads, results, MinCut::forbidden);
    if (!options.converts_to_contiguous) cut_.add_edge(results, reads, MinCut::forbidden);
    return {reads, results};
  }

  void add_instruction(const LayoutOptions& options) {
    const Sides sides = sides_.emplace_back(add_sides(options));
    for (const auto& [value, is_result, other] : options.operands) {
      add_use(value, is_result ? sides.results : sides.reads, other, is_result);
    }
  }

  /// No copy writes a third order, so a reader can have one only straight from the tensor's origin.
  void forbid_copies_to_third_orders(const TensorValue& tensor, const std::vector<Use>& uses) {
    const auto origin = std::ranges::find(uses, true, &Use::is_origin);
    for (const Use& use : uses) {
      if (use.is_origin || is_copyable_order(use.other)) continue;
      if (can_relabel(tensor, contiguous_order(use.other.size()), use.other)) continue;
      const bool origin_has_it = origin != uses.end() && std::ranges::equal(origin->other, use.other);
      cut_.add_edge(origin_has_it ? origin->vertex : always_contiguous, use.vertex, MinCut::forbidden);
    }
  }

  void add_costs(ValueIndex index) {
    const std::vector<Use>& uses = uses_[index];
    const TensorValue* tensor = method_.tensor(index);
    if (uses.empty() || tensor->is_constant()) return;
    forbid_copies_to_third_orders(*tensor, uses);
    const DimOrder contiguous = contiguous_order(tensor->sizes.size());
    const auto is_free = [&](const Use& use) {
      return use.vertex == always_contiguous || can_relabel(*tensor, contiguous, use.other);
    };
    if (std::ranges::all_of(uses, is_free)) return;

    // One unit if any use is contiguous, and one if any is not.
    const Vertex some_contiguous = cut_.add_vertex();
    const Vertex some_other = cut_.add_vertex();
    cut_.add_edge(some_contiguous, MinCut::sink, 1);
    cut_.add_edge(MinCut::source, some_other, 1);
    for (const Use& use : uses) {
      cut_.add_edge(use.vertex, some_contiguous, MinCut::forbidden);
      cut_.add_edge(some_other, use.vertex, MinCut::forbidden);
    }
  }

  const Method& method_;
  const Dataflow& flow_;
  std::vector<LayoutOptions> options_;
  std::vector<std::vector<Use>> uses_;
  std::vector<Sides> sides_;
  MinCut cut_;
  LayoutChoice choice_;
};

}  // namespace

LayoutChoice choose_layouts(const Program& program, const Method& method, const Dataflow& flow, const Target& target) {
  return Chooser(method, flow, layout_options(program, method, flow, target)).choose();
}

}  // namespace dimscope
