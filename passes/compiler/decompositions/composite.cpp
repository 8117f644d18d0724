#include "passes/compiler/decompositions/composite.hpp"

#include <ranges>
#include <unordered_map>

#include "passes/compiler/decompositions/tracer.hpp"

namespace dimscope::lowering {
namespace {

double as_real(const Argument& number, std::string_view name) {
  if (const auto* integer = number.get<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* flag = number.get<bool>()) return *flag ? 1 : 0;
  if (number.get<double>() == nullptr) fail("its argument {} is symbolic, or no number", name);
  return *number.get<double>();
}

/// Decompositions add and multiply their arguments, which a damaged file could make overflow.
std::int64_t modest(std::int64_t value, std::string_view name) {
  constexpr std::int64_t most = std::int64_t{1} << 31;
  if (value > most || value < -most) fail("its argument {} holds {}, which is too large", name, value);
  return value;
}

}  // namespace

Release Call::release() const { return tracer_.release(); }

const Argument& Call::operator[](std::string_view name) const {
  const std::optional<std::size_t> index = schema_.index_of(name);
  return index ? arguments_[*index] : none.argument;
}

std::optional<Tensor> Call::optional_tensor(std::string_view name) const {
  return has(name) ? std::optional(tensor(name)) : std::nullopt;
}

std::vector<Tensor> Call::tensors(std::string_view name) const {
  std::vector<Tensor> list;
  for (const Argument& item : typed<Argument::List>(name)) {
    if (item.get<NodeId>() == nullptr) fail("its argument {} holds something other than tensors", name);
    list.emplace_back(tracer_, *item.get<NodeId>());
  }
  return list;
}

std::int64_t Call::integer(std::string_view name) const { return modest(typed<std::int64_t>(name), name); }

Dims Call::integers(std::string_view name) const {
  if ((*this)[name].get<std::int64_t>() != nullptr) return {integer(name)};
  const std::optional<Dims> values = (*this)[name].integers();
  if (!values) fail("its argument {} is symbolic, or no list of integers", name);
  for (const std::int64_t value : *values) modest(value, name);
  return *values;
}

Dims Call::integers(std::string_view name, std::size_t count) const {
  Dims values = integers(name);
  if (values.size() == 1) return Dims(count, values[0]);
  if (values.size() != count) fail("its argument {} has {}, not {}", name, counted(values.size(), "item"), count);
  return values;
}

double Call::real(std::string_view name) const { return as_real((*this)[name], name); }

std::vector<double> Call::reals(std::string_view name) const {
  std::vector<double> values;
  for (const Argument& item : typed<Argument::List>(name)) values.push_back(as_real(item, name));
  return values;
}

std::optional<MemoryFormat> Call::memory_format() const {
  return has("memory_format") ? std::optional(typed<MemoryFormat>("memory_format")) : std::nullopt;
}

Tensor Call::make(std::string_view name, Operands operands, Keywords keywords) const {
  return tracer_.call(name, operands, keywords);
}

Tensor Call::arange(std::int64_t start, std::int64_t end, std::optional<DType> dtype) const {
  return make("arange.start_step", {start, end}, {{"dtype", dtype}});
}

Tensor Call::becomes(std::string_view name, const std::vector<Operand>& operands) const {
  return tracer_.call(name, operands, {}, node_.val);
}

Tensor Call::forward_to(std::string_view name) const { return becomes(name, {arguments_.begin(), arguments_.end()}); }

Tensor Call::keep() const { return tracer_.record(node_); }

Tensor Call::tuple(const std::vector<Tensor>& items) const { return tracer_.tuple(items); }

const Decomposition* find_decomposition(std::string_view target) {
  static const auto table = [] {
    std::unordered_map<std::string_view, const Decomposition*> by_name;
    for (const Decompositions family :
         {activation_decompositions(), attention_decompositions(), convolution_decompositions(),
          creation_decompositions(), einsum_decompositions(), elementwise_decompositions(), indexing_decompositions(),
          normalization_decompositions(), padding_decompositions(), pooling_decompositions(), product_decompositions(),
          recurrent_decompositions(), reduction_decompositions(), resampling_decompositions(), view_decompositions()}) {
      for (const Decomposition& entry : family) {
        for (const auto name : std::views::split(entry.operators, ' ')) by_name[std::string_view(name)] = &entry;
      }
    }
    return by_name;
  }();
  constexpr std::string_view prefix = "aten::";
  const auto found = target.starts_with(prefix) ? table.find(target.substr(prefix.size())) : table.end();
  return found == table.end() ? nullptr : found->second;
}

}  // namespace dimscope::lowering
