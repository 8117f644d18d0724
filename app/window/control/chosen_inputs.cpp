#include "app/window/control/chosen_inputs.hpp"

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "passes/diagnose.hpp"

namespace dimscope {
namespace {

Inputs read_inputs(const Subject& subject, const std::filesystem::path& path) {
  return within(path.string(), [&] {
    const Bytes bytes = Bytes::copy_of(map_file(input_files_at(path).front()).view());
    return logical_inputs(read_saved_inputs(bytes, wanted_inputs(*subject.document, subject.method_name)));
  });
}

Inputs logical_inputs_for(const Subject& subject, const InputChoice& choice, const Target& target) {
  switch (choice.source) {
    case InputSource::random:
      return invented_inputs(*subject.method);
    case InputSource::ramp:
      return invented_inputs(*subject.method, {.floats = Recipe::Floats::ramp});
    case InputSource::file:
      return read_inputs(subject, choice.file);
    default:
      return own_inputs(*subject.document, subject.method_name, target);
  }
}

}  // namespace

Inputs inputs_for(const Subject& subject, const InputChoice& choice, const Target& target) {
  Inputs inputs = logical_inputs_for(subject, choice, target);
  if (choice.order == InputOrder::as_exported) return inputs;
  for (Inputs::Item& item : inputs.items) {
    const std::size_t rank = item.array.sizes.size();
    if (rank != 4 && rank != 5) continue;
    const bool channels_last = choice.order == InputOrder::channels_last;
    item = {with_dim_order(item.array, channels_last ? channels_last_order(rank) : contiguous_order(rank)), true};
  }
  return inputs;
}

OptionalArrays graph_inputs_for(const Subject& subject, const InputChoice& choice, const Target& target) {
  if (choice.source == InputSource::own || (subject.method == nullptr && choice.source != InputSource::file)) return {};
  return arguments_for(*subject.document, subject.method_name, logical_inputs_for(subject, choice, target));
}

std::vector<Batch> batches_for(const Subject& subject, const InputChoice& choice) {
  if (choice.source != InputSource::file) return {};
  return batches_at(*subject.document, subject.method_name, choice.file);
}

}  // namespace dimscope
