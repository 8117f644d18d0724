// The backend hands each argument's memory to the blob as it lies, with its sizes permuted by its dim order, and never
// checks that this is the order for which the blob was compiled. The reference run hands it that order.

#include "runtime/backends/xnnpack/delegate.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "runtime/backends/xnnpack/execute.hpp"
#include "runtime/backends/xnnpack/loading.hpp"
#include "runtime/backends/xnnpack/shapes.hpp"
#include "runtime/work/budget.hpp"

namespace dimscope::xnnpack {
namespace {

constexpr std::int64_t highest_rank = 6;
constexpr std::size_t most_bytes_per_entry = 1024;

/// The blob's dims tell where they can. Otherwise it is the compiler's rule, which knows no layout but contiguous and
/// channels-last at rank 4.
DimOrder compiled_order(const Value& value, const Tensor& argument) {
  // A dynamic dim is not as it was exported, so go by which reading has more in common.
  const auto shared_with = [&](const Dims& sizes) {
    return std::ranges::count_if(std::views::zip(value.dims, sizes),
                                 [](const auto& pair) { return std::get<0>(pair) == std::get<1>(pair); });
  };
  const auto as_logical = shared_with(argument.sizes);
  const auto as_physical = shared_with(argument.permuted(argument.dim_order).sizes);
  const bool is_clear = as_logical != as_physical && std::max(as_logical, as_physical) + 1 >= argument.rank();
  const bool is_known_layout = argument.rank() == 4 && is_channels_last_order(argument.dim_order);
  const bool follows_label = is_clear ? as_physical > as_logical : is_known_layout;
  return follows_label ? argument.dim_order : contiguous_order(argument.sizes.size());
}

bool fits_exported_dims(const Blob& blob) {
  try {
    propagate_shapes(blob, {});
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

/// Which order an argument is handed over in.
enum class Handover : std::uint8_t { as_compiled, as_labelled };

class LoadedBlob {
 public:
  explicit LoadedBlob(Blob blob)
      : blob_(std::move(blob)),
        claim_((blob_.values.size() + blob_.operations.size()) * most_bytes_per_entry),
        schema_(delegate_schema({}, blob_.inputs.size(), blob_.outputs.size())),
        fits_exported_dims_(fits_exported_dims(blob_)) {}

  [[nodiscard]] std::size_t input_count() const { return blob_.inputs.size(); }

  [[nodiscard]] std::size_t node_count() const { return blob_.operations.size(); }

  [[nodiscard]] bool is_quantized() const {
    return std::ranges::any_of(blob_.values, [](const Value& value) { return !is_floating(dtype_of(value.datatype)); });
  }

  /// They live as long as this does.
  [[nodiscard]] Names argument_names() const {
    Names names;
    for (const Parameter& parameter : schema_.parameters) names.push_back(parameter.name);
    return names;
  }

  [[nodiscard]] Shapes infer(const Call& call) const {
    check_arguments(call);
    const std::vector<Dims> sizes = output_sizes(call, Handover::as_compiled, Checking::exact);
    Shapes shapes;
    for (std::size_t i = 0; i < sizes.size(); ++i) shapes.push_back({call.out(i).dtype, sizes[i]});
    return shapes;
  }

  void run(const Call& call) const {
    execute(blob_, views(call, blob_.inputs, Handover::as_compiled), views(call, blob_.outputs, Handover::as_compiled));
  }

  [[nodiscard]] Cost cost(const Call& call) const {
    std::vector<Dims> inputs;
    for (const Tensor& view : views(call, blob_.inputs, Handover::as_compiled)) inputs.push_back(view.sizes);
    return execution_cost(blob_, propagate_shapes(blob_, inputs));
  }

  /// Where the outputs are dynamic, the backend gives them these sizes and notices nothing.
  [[nodiscard]] Shapes infer_as_labelled(const Call& call) const {
    if (!misreads_an_argument(call) || is_indifferent(call)) return infer(call);
    const std::vector<Dims> sizes = output_sizes(call, Handover::as_labelled, Checking::lenient);
    Shapes shapes;
    for (std::size_t i = 0; i < sizes.size(); ++i) shapes.push_back({call.out(i).dtype, sizes[i]});
    return shapes;
  }

  /// Whether a node would not fit its input even if every argument were in the order that it was compiled for.
  [[nodiscard]] bool is_miscompiled(const Call& call) const {
    if (call.args.size() != blob_.inputs.size() + blob_.outputs.size()) return false;
    const auto has_exported_dims = [&](const Port& port) {
      return argument_of(call, port).permuted(order_of(call, port, Handover::as_compiled)).sizes ==
             blob_.values[port.value].dims;
    };
    return !fits_exported_dims_ && std::ranges::all_of(blob_.inputs, has_exported_dims);
  }

  /// The logical sizes that the backend resizes its outputs to.
  [[nodiscard]] std::vector<Dims> output_sizes(const Call& call, Handover handover, Checking checking) const {
    std::vector<Dims> inputs;
    for (const Tensor& view : views(call, blob_.inputs, handover)) inputs.push_back(view.sizes);
    const std::vector<Dims> dims = propagate_shapes(blob_, inputs, checking);
    std::vector<Dims> outputs;
    for (const Port& port : blob_.outputs) {
      const DimOrder order = order_of(call, port, handover);
      const Dims& physical = dims[port.value];
      Dims& sizes = outputs.emplace_back(order.size(), 1);
      if (physical.size() != order.size() && element_count(physical) == 1) continue;  // The blob has no rank 0.
      if (physical.size() != order.size()) refuse("a result has another rank than its tensor", ErrorCode::internal);
      for (std::size_t i = 0; i < order.size(); ++i) sizes[order[i]] = physical[i];
    }
    return outputs;
  }

  [[nodiscard]] bool misreads_an_argument(const Call& call) const {
    if (call.args.size() != blob_.inputs.size() + blob_.outputs.size()) return false;
    const auto misreads = [&](const Port& port) { return is_misread(call, port); };
    return std::ranges::any_of(blob_.inputs, misreads) || std::ranges::any_of(blob_.outputs, misreads);
  }

  /// Elementwise work is right in any one order.
  [[nodiscard]] bool is_indifferent(const Call& call) const {
    bool same_order = true;
    call.for_each_tensor([&](const Tensor& tensor, std::size_t, int) {
      same_order = same_order && tensor.dim_order == call.tensor(0).dim_order && tensor.sizes == call.tensor(0).sizes;
    });
    return same_order && is_elementwise(blob_);
  }

  void hand_over_as_labelled(Call& call) const {
    if (!misreads_an_argument(call) || is_indifferent(call)) return;
    for (const auto* ports : {&blob_.inputs, &blob_.outputs}) {
      for (const Port& port : *ports) {
        if (!is_misread(call, port)) continue;
        Tensor& argument = call.addressed(static_cast<int>(port.argument));
        argument = argument.permuted(argument.dim_order);
      }
    }
  }

 private:
  static const Tensor& argument_of(const Call& call, const Port& port) {
    return call.tensor(static_cast<int>(port.argument));
  }

  [[nodiscard]] DimOrder order_of(const Call& call, const Port& port, Handover handover) const {
    const Tensor& argument = argument_of(call, port);
    return handover == Handover::as_labelled ? argument.dim_order : compiled_order(blob_.values[port.value], argument);
  }

  [[nodiscard]] bool is_misread(const Call& call, const Port& port) const {
    const DimOrder& label = argument_of(call, port).dim_order;
    return !is_contiguous_order(label) && order_of(call, port, Handover::as_compiled) != label;
  }

  [[nodiscard]] Tensors views(const Call& call, const std::vector<Port>& ports, Handover handover) const {
    Tensors tensors;
    for (const Port& port : ports) tensors.push_back(argument_of(call, port).permuted(order_of(call, port, handover)));
    return tensors;
  }

  void check_arguments(const Call& call) const {
    if (call.args.size() != blob_.inputs.size() + blob_.outputs.size()) {
      cannot_tell("the call and its blob have different numbers of arguments");
    }
    for (const auto* ports : {&blob_.inputs, &blob_.outputs}) {
      for (const Port& port : *ports) {
        const Tensor& argument = argument_of(call, port);
        const Datatype datatype = blob_.values[port.value].datatype;
        require(argument.rank() <= highest_rank, "an argument has rank {}, above {}", argument.rank(), highest_rank);
        if (argument.dtype == dtype_of(datatype) && datatype != Datatype::qdint8) continue;
        cannot_tell(
            fmt::format("it takes the bytes of a {} argument as {}", name_of(argument.dtype), name_of(datatype)));
      }
    }
  }

  Blob blob_;
  MemoryClaim claim_;  ///< Any number of delegates can name one blob, and each has its own copy.
  Schema schema_;
  bool fits_exported_dims_;
};

std::vector<Guard> boundary_guards(const std::shared_ptr<const LoadedBlob>& backend) {
  const auto when_misread = [&](std::string rule, Predicate holds) {
    return layout_guard(std::move(rule), backend->argument_names(), std::move(holds))
        .when("an argument is not in the dim order that the blob was compiled for", [backend](const Call& call) {
          return backend->misreads_an_argument(call) && !backend->is_indifferent(call);
        });
  };
  const std::string fits_nodes = "the inputs' sizes, in the order of their memory, fit the blob's nodes";
  const auto propagates = [backend](Checking checking) {
    return [backend, checking](const Call& call) {
      return backend->output_sizes(call, Handover::as_labelled, checking).size() == call.out_count();
    };
  };
  const auto survives = [propagates](const Call& call) {
    try {
      return propagates(Checking::exact)(call);
    } catch (const Refusal& refusal) {
      abort_process(fmt::format("{}, and goes out of bounds", refusal.what()));
    }
  };
  const auto fits_outputs = [backend](const Call& call) {
    const std::vector<Dims> sizes = backend->output_sizes(call, Handover::as_labelled, Checking::lenient);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (!call.out(i).is_resizable && sizes[i] != call.out(i).sizes) return false;
    }
    return true;
  };
  const auto when_miscompiled = [&](std::string rule, Predicate holds) {
    return guard(std::move(rule), std::move(holds)).when("a node does not fit its input", [backend](const Call& call) {
      return backend->is_miscompiled(call);
    });
  };
  const std::string has_output_sizes =
      "the blob's results, in the order of the outputs' memory, have the outputs' sizes";
  // Until 1.2 the outputs were resized only after the blob had run.
  return {when_miscompiled(fits_nodes, propagates(Checking::lenient)).until({1, 4}),
          when_miscompiled(fits_nodes, propagates(Checking::channels)).since({1, 5}),
          when_miscompiled(has_output_sizes, fits_outputs).with_code(ErrorCode::not_supported),
          when_misread(fits_nodes, propagates(Checking::lenient)).until({1, 4}),
          when_misread(fits_nodes, propagates(Checking::channels)).since({1, 5}),
          when_misread(fits_nodes, survives).until({1, 2}),
          when_misread(has_output_sizes, fits_outputs).with_code(ErrorCode::not_supported),
          when_misread(fits_nodes, survives).since({1, 3})};
}

Blob read_runnable(const Program& program, const Delegate& delegate, Release release) {
  Blob blob = load_blob(*delegate.blob, program, release);
  require_runnable(blob);
  std::size_t position = 0;
  for (const auto* ports : {&blob.inputs, &blob.outputs}) {
    for (const Port& port : *ports) {
      if (port.argument != position++) cannot_tell("its blob does not take its inputs and then its outputs, once each");
    }
  }
  return blob;
}

}  // namespace

LoadedDelegate load_as_kernel(const Program& program, const Delegate& delegate, Release release) {
  const auto backend = std::make_shared<const LoadedBlob>(read_runnable(program, delegate, release));
  Kernel kernel{.name = delegate.backend,
                .infer = [backend](const Call& call) { return backend->infer(call); },
                .run = [backend](const Call& call) { backend->run(call); },
                .guards = boundary_guards(backend),
                .assumes = {addressing(
                    "hands the blob each argument's memory as it lies, though it was compiled for the default order",
                    [backend](Call& call) { backend->hand_over_as_labelled(call); })},
                .infer_real = [backend](const Call& call) { return backend->infer_as_labelled(call); },
                .extra_cost = [backend](const Call& call) { return backend->cost(call); }};
  return {std::move(kernel), backend->input_count(), backend->node_count(), backend->is_quantized()};
}

}  // namespace dimscope::xnnpack
