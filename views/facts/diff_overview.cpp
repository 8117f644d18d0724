#include "views/facts/diff_overview.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "model/base/error.hpp"
#include "model/base/text.hpp"
#include "model/methods.hpp"
#include "passes/diagnose.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/tensor/agreement.hpp"

namespace dimscope {
namespace {

bool is_program_or_compile(const Document& document) { return document.program || document.format == Format::trace; }

/// One side, and how it fared.
class Trial {
 public:
  Trial(const Contender& contender, const std::string& method)
      : document_(contender.document),
        target_(contender.target),
        name_(
            pick_method(document_.program ? method_names(*document_.program) : method_names(*document_.trace), method)),
        method_(document_.program ? &document_.program->method(name_) : nullptr) {}

  [[nodiscard]] bool takes_the_inputs_of(const Trial& other) const {
    if (method_ == nullptr || other.method_ == nullptr) return false;
    return std::ranges::equal(method_->inputs, other.method_->inputs, [&](ValueIndex ours, ValueIndex theirs) {
      const TensorValue* a = method_->tensor(ours);
      const TensorValue* b = other.method_->tensor(theirs);
      return a == nullptr || b == nullptr ? a == b : a->dtype == b->dtype && a->sizes == b->sizes;
    });
  }

  /// As logical values, which suit a method in any layout.
  [[nodiscard]] std::vector<Inputs> inputs_to_share() const {
    try {
      Inputs inputs = own_inputs(document_, name_, target_);
      for (Inputs::Item& item : inputs.items) item.is_raw = false;
      inputs.expected_outputs.clear();
      return {inputs};
    } catch (const Error&) {
      return {};  // The run meets the same obstacle, and keeps it.
    }
  }

  /// With no calls, on its own inputs.
  void run(const std::vector<Inputs>& calls) {
    try {
      outcome_ = run_document(document_, name_, target_, {.calls = calls});
    } catch (const Error& error) {
      obstacle_ = error.what();
      outcome_.diagnosis = check_document(document_, name_, target_);
      if (outcome_.diagnosis.verdict == Verdict::ok) outcome_.diagnosis.verdict = Verdict::unknown;
    }
  }

  /// Why it has no outputs. Empty if it has them.
  [[nodiscard]] std::string obstacle() const {
    if (method_ == nullptr) return "has no program";
    if (!obstacle_.empty()) return "cannot be run: " + obstacle_;
    if (!outputs().empty()) return "";
    return outcome_.diagnosis.has_error() ? "does not run" : "has parts that we cannot run";
  }

  [[nodiscard]] const std::vector<Array>& outputs() const { return outcome_.outputs; }
  [[nodiscard]] bool quantizes() const { return is_quantized(*document_.program, *method_, target_.release); }

  [[nodiscard]] Digest digest() const {
    Digest digest{outcome_.diagnosis.verdict};
    if (method_ == nullptr) return digest;
    const auto is_delegate = [](const Instruction& each) { return std::holds_alternative<DelegateCall>(each); };
    digest.partitions = std::ranges::count_if(method_->instructions, is_delegate);
    if (const Bytes& pte = document_.program->storage.pte; !pte.empty()) digest.bytes = pte.size();
    digest.planned_bytes = std::ranges::fold_left(method_->arena_sizes | std::views::drop(1), 0ULL, std::plus());
    digest.operators.insert_range(method_->operators);
    return digest;
  }

 private:
  const Document& document_;
  Target target_;
  std::string name_;
  const Method* method_;
  RunOutcome outcome_;
  std::string obstacle_;
};

/// Empty if they agree.
std::string first_difference(const Trial& before, const Trial& after) {
  if (before.outputs().size() != after.outputs().size()) {
    return fmt::format("{} became {}", counted(before.outputs().size(), "output"), after.outputs().size());
  }
  const bool is_quantized = before.quantizes() || after.quantizes();
  for (std::size_t index = 0; index < before.outputs().size(); ++index) {
    const Tensor expected = to_tensor(before.outputs()[index]);
    const Tensor actual = to_tensor(after.outputs()[index]);
    if (actual.dtype != expected.dtype) {
      return fmt::format("output {} has {}", index, describe_dtypes(actual, expected));
    }
    Tolerance tolerance = Tolerance::of_graph(expected.dtype);
    tolerance.is_quantized = is_quantized;
    if (!tolerance.accepts(actual, expected)) {
      return fmt::format("output {}: {}", index, describe_difference(actual, expected, tolerance));
    }
  }
  return "";
}

void compare_outputs(DiffOverview& overview, const Trial& before, const Trial& after, bool had_same_inputs) {
  if (const std::string obstacle = before.obstacle(); !obstacle.empty()) {
    overview.outputs = "The outputs were not compared: the first " + obstacle;
  } else if (const std::string later = after.obstacle(); !later.empty()) {
    overview.outputs = "The outputs were not compared: the second " + later;
  } else if (!had_same_inputs) {
    overview.outputs = "The outputs were not compared: the two take different inputs";
  } else {
    const std::string difference = first_difference(before, after);
    overview.outputs_agree = difference.empty();
    overview.outputs = difference.empty() ? "The outputs agree on the same inputs"
                                          : "The outputs differ on the same inputs; " + difference;
  }
}

}  // namespace

std::optional<DiffOverview> overview_of(const Contender& before, const Contender& after, const std::string& method) {
  if (!is_program_or_compile(before.document) || !is_program_or_compile(after.document)) return std::nullopt;
  Trial first(before, method);
  Trial second(after, method);
  const std::vector<Inputs> shared =
      second.takes_the_inputs_of(first) ? first.inputs_to_share() : std::vector<Inputs>();
  first.run(shared);
  second.run(shared);
  DiffOverview overview{first.digest(), second.digest()};
  compare_outputs(overview, first, second, !shared.empty());
  if (overview.before.partitions && overview.after.partitions) {
    std::ranges::set_difference(overview.after.operators, overview.before.operators,
                                std::back_inserter(overview.operators_added));
    std::ranges::set_difference(overview.before.operators, overview.after.operators,
                                std::back_inserter(overview.operators_removed));
  }
  return overview;
}

}  // namespace dimscope
