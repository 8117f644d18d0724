#include "passes/repair/mending.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "passes/diagnosis/detect/dynamic_sizes.hpp"
#include "passes/diagnosis/wording/remarks.hpp"
#include "runtime/check.hpp"
#include "runtime/contract/registration.hpp"

namespace dimscope {

Mending::Mending(const Document& document, const RepairRequest& request, Weights weights)
    : document_(document), request_(request), weights_(weights) {
  if (!document.program) fail("it holds no program");
  const std::vector<Method>& methods = document.program->methods;
  chosen_.push_back(&document.program->method(request.method) - methods.data());
  for (std::size_t i = 0; i < methods.size() && request.method.empty(); ++i) {
    if (i != chosen_.front()) chosen_.push_back(i);
  }
  compiles_.resize(methods.size());
  for (const std::size_t i : chosen_) {
    if (document.trace) compiles_[i] = compiles_of(document, methods[i].name);
  }
  mend_all();
}

const TracedCompile* Mending::compile_of(std::size_t method) const {
  const std::vector<TracedCompile>& compiles = compiles_[method];
  return !compiles.empty() && compiles.front().emitted ? compiles.data() : nullptr;
}

bool Mending::keep_initial_values() {
  const std::size_t count = changes_.size();
  keeps_initial_values_ = true;
  mend_all();
  return changes_.size() > count;
}

void Mending::mend_all() {
  program_ = *document_.program;
  changes_.clear();
  const bool has_constant_buffer =
      std::exchange(program_.storage.has_constant_buffer, false);  // The writer moves them.
  for (const std::size_t method : chosen_) {
    if (const TracedCompile* compile = compile_of(method)) {
      const Constants which = weights_ == Weights::moved ? Constants::all : Constants::unusual;
      restore(method, misstored_constants(compile->audit, *compile->emitted, which), "values");
      if (keeps_initial_values_) {
        restore(method, lost_initial_values(compile->audit, *compile->emitted), "initial values");
      }
    }
    if (check_method(program_, program_.methods[method], request_.target).has_error()) rewrite(method);
  }
  if (has_constant_buffer && (!changes_.empty() || !reads_constant_buffer(request_.target.release))) {
    changes_.emplace_back("moved the constants from the deprecated constant_buffer into a segment");
  }
}

void Mending::restore(std::size_t method, const std::vector<TrueContents>& tensors, std::string_view what) {
  std::vector<std::string> names;
  for (const auto& [value, node, array] : tensors) {
    auto& tensor = std::get<TensorValue>(program_.methods[method].values[value]);
    if (array.dtype != tensor.dtype || array.sizes != tensor.sizes) continue;
    tensor.data = with_dim_order(array, tensor.dim_order).bytes;
    tensor.contents = Contents::embedded;
    tensor.data_index = UINT32_MAX - value;  // It shares its bytes with no other.
    names.push_back(node->target);
  }
  if (names.empty()) return;
  changes_.push_back(
      fmt::format("{}: restored the model's {} of {}", program_.methods[method].name, what, some_of(names)));
}

void Mending::rewrite(std::size_t index) {
  const Method& method = program_.methods[index];
  Relayout result =
      within("method", method.name, [&] { return relayout(program_, method, request_.target, weights_); });
  for (const std::string& name : result.method.operators) {
    if (std::ranges::contains(method.operators, name)) continue;
    result.changes.push_back(fmt::format("added the operator {}, which a selective build must now include", name));
  }
  result.changes.push_back(fmt::format("added {} in all, and planned the memory again",
                                       counted(result.copies, "layout copy", "layout copies")));
  for (const std::string& change : result.changes) changes_.push_back(fmt::format("{}: {}", method.name, change));
  program_.methods[index] = std::move(result.method);
}

std::optional<std::string> Mending::obstacle(const Program& program) const {
  for (const std::size_t index : chosen_) {
    const Method& method = program.methods[index];
    const auto because = [&](std::string_view reason) {
      return fmt::format("cannot repair {}: {}", method.name, reason);
    };
    const Prediction check = check_method(program, method, request_.target);
    if (check.has_error()) return because("no choice of dim orders ends this: " + check.faults.front().message);
    if (changes_.empty()) continue;

    const TracedCompile* compile = compile_of(index);
    const auto least = compile != nullptr ? least_input_sizes(compile->audit, method) : std::nullopt;
    if (const auto errors = check_small_sizes(program, method, request_.target, least); !errors.empty()) {
      return because("this would remain: " + errors.front().message);
    }
    if (compile != nullptr || request_.trusts_weights) continue;
    const Method& original = document_.program->methods[index];
    if (const auto weight = weight_in_doubt(original, request_.target.release)) {
      return because(word_weight_in_doubt(original, *weight).message +
                     "; fix a trace of the compile, or pass --allow-unchecked=weights");
    }
  }
  return std::nullopt;
}

}  // namespace dimscope
