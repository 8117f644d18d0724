#include "runtime/contract/call.hpp"

#include "model/base/error.hpp"
#include "runtime/contract/contract.hpp"
#include "runtime/tensor/refusal.hpp"

namespace dimscope {
namespace {

[[noreturn]] void wrong_kind(const Call& call, ArgKey key, std::string_view kind) {
  abort_process(fmt::format("{} is not {}", call.schema->parameters[call.position_of(key)].name, kind));
}

template <class T>
const T& unbox(const Call& call, ArgKey key, std::string_view kind) {
  const T* value = std::get_if<T>(&call[key]);
  if (value == nullptr) wrong_kind(call, key, kind);
  return *value;
}

std::optional<std::size_t> find_position(const Call& call, ArgKey key) {
  if (key.position < 0) return call.schema->index_of(key.name);
  return key.position < std::ssize(call.args) ? std::optional<std::size_t>(key.position) : std::nullopt;
}

}  // namespace

std::size_t Call::position_of(ArgKey key) const {
  if (const auto position = find_position(*this, key)) return *position;
  fail("{} has no argument {}", schema->name, key.position < 0 ? std::string(key.name) : std::to_string(key.position));
}

bool Call::has(ArgKey key) const {
  const auto position = find_position(*this, key);
  return position && !std::holds_alternative<std::monostate>(args[*position]);
}

const Tensor& Call::tensor(ArgKey key) const { return unbox<Tensor>(*this, key, "a tensor"); }

const Tensors& Call::tensors(ArgKey key) const { return unbox<Tensors>(*this, key, "a list of tensors"); }

const OptionalTensors& Call::optional_tensors(ArgKey key) const {
  return unbox<OptionalTensors>(*this, key, "a list of optional tensors");
}

Scalar Call::scalar(ArgKey key) const { return unbox<Scalar>(*this, key, "a number"); }

std::int64_t Call::integer(ArgKey key) const {
  const Scalar value = scalar(key);
  if (value.is_double()) wrong_kind(*this, key, "an integer");
  return value.to<std::int64_t>();
}

double Call::real(ArgKey key) const { return scalar(key).to<double>(); }

bool Call::boolean(ArgKey key) const { return scalar(key).to<bool>(); }

DType Call::dtype(ArgKey key) const {
  const auto dtype = dtype_numbered(integer(key));
  if (!dtype) wrong_kind(*this, key, "a dtype");
  return *dtype;
}

std::string_view Call::string(ArgKey key) const { return unbox<std::string>(*this, key, "a string"); }

const Dims& Call::ints(ArgKey key) const { return unbox<Dims>(*this, key, "a list of integers"); }

const std::vector<double>& Call::reals(ArgKey key) const {
  return unbox<std::vector<double>>(*this, key, "a list of floats");
}

const Tensor& Call::out(std::size_t index) const {
  const Tensor* found = nullptr;
  std::size_t seen = 0;
  for (std::size_t parameter = 0; parameter < args.size() && found == nullptr; ++parameter) {
    if (!schema->parameters[parameter].is_written) continue;
    for_each_tensor_of(parameter, [&](const Tensor& tensor, std::size_t, int) {
      if (seen++ == index) found = &tensor;
    });
  }
  if (found == nullptr) refuse(fmt::format("there is no out tensor {}", index));
  return *found;
}

std::size_t Call::out_count() const {
  std::size_t count = 0;
  for_each_tensor(
      [&](const Tensor&, std::size_t parameter, int) { count += schema->parameters[parameter].is_written; });
  return count;
}

bool Call::follows(const Quirk& quirk) const {
  if (quirks == nullptr) return false;
  for (const Quirk* active : quirks->active) {
    if (active->name != quirk.name) continue;
    quirks->followed.store(active, std::memory_order_relaxed);
    return true;
  }
  return false;
}

void Call::address_as_contiguous(ArgKey key) {
  if (!has(key)) return;
  for_each_tensor_of(position_of(key),
                     [](Tensor& tensor, std::size_t, int) { tensor.strides = contiguous_strides(tensor.sizes); });
}

Tensor& Call::addressed(ArgKey key) { return const_cast<Tensor&>(tensor(key)); }

}  // namespace dimscope
