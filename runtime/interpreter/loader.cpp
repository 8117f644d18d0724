#include "runtime/interpreter/loader.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runtime/contract/registration.hpp"
#include "runtime/graphs/recorded_calls.hpp"
#include "runtime/interpreter/memory_faults.hpp"

namespace dimscope {
namespace {

constexpr std::size_t highest_rank = 16;

void check_external(const TensorValue& tensor, const ExternalData& external) {
  const auto entry = external.find(tensor.name);
  if (entry == external.end()) refuse(fmt::format("the .ptd has no tensor {}", tensor.name), ErrorCode::not_found);
  const auto& layout = entry->second.layout;
  if (!layout || entry->second.bytes.size() < tensor.bytes()) {
    refuse(fmt::format("the .ptd's {} is not a tensor of that size", tensor.name), ErrorCode::invalid_external_data);
  }
  if (layout->dtype != tensor.dtype || layout->sizes != tensor.sizes || layout->dim_order != tensor.dim_order) {
    refuse(fmt::format("the .ptd has {} as {} {} {}", tensor.name, name_of(layout->dtype), format_sizes(layout->sizes),
                       describe_order(layout->dim_order)),
           ErrorCode::invalid_external_data);
  }
}

void check_tensor(const TensorValue& tensor, const LoadedMethod& loaded) {
  if (tensor.storage_offset != 0) refuse("a tensor has no storage offset", ErrorCode::not_supported);
  if (tensor.dynamism == Dynamism::unbounded) refuse("every dynamic size has a bound", ErrorCode::not_supported);
  if (tensor.sizes.size() > highest_rank) refuse("a tensor has at most 16 dims", ErrorCode::invalid_program);
  if (tensor.allocation && !loaded.is_planned(tensor)) {
    const auto [arena, offset] = *tensor.allocation;
    if (arena == 0 || arena >= loaded.method.arena_sizes.size()) refuse(fmt::format("there is no arena {}", arena));
    refuse(fmt::format("its {} bytes at offset {} do not fit in arena {}, which has {}", tensor.bytes(), offset, arena,
                       loaded.method.arena_sizes[arena]),
           ErrorCode::memory_allocation_failed);
  }
  if (tensor.contents == Contents::external && loaded.program.external) {
    check_external(tensor, *loaded.program.external);
  }
}

Fault load_refusal(const Target& target, const Refusal& refusal, std::string_view what) {
  const bool aborts = refusal.kind != Refusal::Kind::error;
  Fault fault{{.kind = FindingKind::load_refused, .severity = Severity::error, .rule = refusal.what()}};
  fault.message = aborts ? fmt::format("{} aborts while loading {}", runtime_name(target), what)
                         : fmt::format("{} refuses to load {}, with {}", runtime_name(target), what,
                                       describe_error_code(static_cast<int>(refusal.code)));
  if (!aborts) fault.error_code = static_cast<int>(refusal.code);
  return fault;
}

Fault absent_ptd(const Target& target, const TensorValue& tensor, bool needs_weights) {
  const std::string reason = fmt::format("{} is stored in a .ptd, and none was given", tensor.name);
  Fault fault{left_unchecked(unchecked::weights, "the external weights are not checked: " + reason)};
  if (needs_weights) {
    fault = load_refusal(target, {Refusal::Kind::error, ErrorCode::invalid_state, reason}, "the method");
  }
  fault.broken = Broken::absent_ptd;
  return fault;
}

Fault missing_kernel(const std::string& op, const Target& target) {
  constexpr int code = static_cast<int>(ErrorCode::operator_missing);
  Fault fault{{.kind = FindingKind::missing_kernel, .severity = Severity::error, .error_code = code}};
  fault.message = fmt::format("{} has no kernel for {}, and refuses to load the method with {}", runtime_name(target),
                              op, describe_error_code(code));
  return fault;
}

Callee::Role role_of(std::string_view op) {
  if (op == "executorch_prim::et_view.default") return Callee::Role::view;
  return op == "executorch_prim::et_copy_index.tensor" ? Callee::Role::append : Callee::Role::plain;
}

}  // namespace

LoadedMethod::LoadedMethod(const Program& program, const Method& method, const Target& target, bool needs_weights)
    : program(program),
      method(method),
      target(target),
      flow(analyse_dataflow(method)),
      callee_at_(method.instructions.size()) {
  check_storage();
  check_tensors(needs_weights);
  resolve_delegates();
  resolve_operators();
}

bool LoadedMethod::is_planned(const TensorValue& tensor) const {
  if (!tensor.allocation) return false;
  const auto [arena, offset] = *tensor.allocation;
  if (arena == 0 || arena >= method.arena_sizes.size()) return false;
  // The file's sizes are signed. Under that bound, no offset plus a tensor's size wraps around.
  const std::uint64_t size = std::min<std::uint64_t>(method.arena_sizes[arena], INT64_MAX);
  return offset <= size && tensor.bytes() <= size - offset;
}

void LoadedMethod::check_storage() {
  if (!program.storage.has_constant_buffer || reads_constant_buffer(target.release)) return;
  const Refusal refusal(Refusal::Kind::error, ErrorCode::invalid_program,
                        "from 1.3 the runtime is built without the constant_buffer table, which was deprecated in 0.7");
  Fault fault = load_refusal(target, refusal, "the program");
  fault.broken = Broken::constant_buffer;
  faults.push_back({std::move(fault)});
}

void LoadedMethod::check_tensors(bool needs_weights) {
  std::set<ErrorCode> reported;
  bool lacks_weights = false;
  for (ValueIndex value = 0; value < std::ssize(method.values); ++value) {
    const TensorValue* tensor = method.tensor(value);
    if (tensor == nullptr) continue;
    if (tensor->allocation && tensor->contents != Contents::none) initialised.push_back(value);
    try {
      check_tensor(*tensor, *this);
    } catch (const Refusal& refusal) {
      if (!reported.insert(refusal.code).second) continue;
      faults.push_back({load_refusal(target, refusal, fmt::format("value {}", value))});
      faults.back().fault.operands = {at_fault(operand_for(method, value))};
      if (refusal.code == ErrorCode::memory_allocation_failed) faults.back().fault.broken = Broken::arena_size;
    }
    if (lacks_weights) continue;
    if (tensor->contents == Contents::external && !program.external) {
      lacks_weights = true;
      faults.push_back({absent_ptd(target, *tensor, needs_weights)});
    } else if (tensor->contents == Contents::embedded && !tensor->data && needs_weights) {
      lacks_weights = true;
      constexpr const char* reason = "the file has no weights, so values that depend on them are not computed";
      faults.push_back({Fault{left_unchecked(unchecked::weights, reason), Broken::absent_weights}});
    }
  }
}

void LoadedMethod::resolve_delegates() {
  std::map<std::pair<std::int32_t, std::size_t>, const Callee*> resolved;
  for (std::size_t i = 0; i < method.instructions.size(); ++i) {
    const auto* call = std::get_if<DelegateCall>(&method.instructions[i]);
    if (call == nullptr) continue;
    const Callee*& callee = resolved[{call->delegate, call->args.size()}];
    if (callee == nullptr) callee = &resolve_delegate(*call, i);
    callee_at_[i] = callee;
  }
}

const Callee& LoadedMethod::resolve_delegate(const DelegateCall& call, std::size_t instruction) {
  const Delegate& delegate = method.delegates[call.delegate];
  Callee& callee = callees_.emplace_back(Callee{.name = delegate.backend, .is_delegate = true});
  try {
    const LoadedDelegate& loaded = delegates_.emplace_back(load_delegate(program, delegate, target.release));
    if (loaded.input_count > call.args.size()) refuse("the call has fewer arguments than the blob has inputs");
    const std::size_t outputs = call.args.size() - loaded.input_count;
    callee.kernel = &loaded.kernel;
    callee.node_count = loaded.node_count;
    callee.schema = &delegate_schemas_.emplace_back(delegate_schema(delegate.backend, loaded.input_count, outputs));
    callee.contract = contract_of(loaded.kernel, target);
  } catch (const Refusal& refusal) {
    const bool is_unknown = refusal.kind == Refusal::Kind::unknown;
    Fault fault = is_unknown
                      ? not_checked(delegate.backend, fmt::format("the {} delegate", delegate.backend), refusal.what())
                      : load_refusal(target, refusal, fmt::format("the {} delegate", delegate.backend));
    place(fault, method, instruction);
    faults.push_back({std::move(fault), !is_unknown && refusal.kind != Refusal::Kind::error});
  }
  return callee;
}

void LoadedMethod::resolve_operators() {
  std::vector<const Callee*> resolved(method.operators.size());
  for (std::size_t i = 0; i < method.instructions.size(); ++i) {
    const auto* call = std::get_if<KernelCall>(&method.instructions[i]);
    if (call == nullptr) continue;
    if (resolved[call->op] == nullptr) resolved[call->op] = &resolve_operator(method.operators[call->op], i);
    callee_at_[i] = resolved[call->op];
  }
}

const Callee& LoadedMethod::resolve_operator(const std::string& name, std::size_t instruction) {
  Callee& callee = callees_.emplace_back(Callee{.name = name, .schema = find_schema(name), .role = role_of(name)});
  const Kernel* kernel = find_kernel(name);
  if (kernel != nullptr && kernel->name == name && callee.schema != nullptr) {
    callee.kernel = kernel;
    if (is_registered(name, target)) callee.contract = contract_of(*kernel, target);
  }

  const bool is_missing = !is_registered(name, target) && (is_builtin_namespace(name) || callee.kernel != nullptr);
  const RecordedOperator* recorded = find_recorded(program.recorded_operators.get(), name);
  if (callee.kernel == nullptr && recorded != nullptr) {
    callee.schema = &recorded->schema;
    callee.kernel = &recorded_kernels_.emplace_back(recorded_kernel(*program.recorded_operators, *recorded));
  }
  if (is_missing || callee.kernel == nullptr) {
    Fault fault = is_missing ? missing_kernel(name, target)
                             : not_checked(without_overload(name), name, "dimscope has no kernel for it");
    place(fault, method, instruction);
    faults.push_back({std::move(fault)});
  }
  return callee;
}

}  // namespace dimscope
