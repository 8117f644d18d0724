#include <algorithm>
#include <expected>

#include "model/base/error.hpp"
#include "model/formats/bpte.hpp"
#include "model/formats/pte.hpp"
#include "passes/diagnose.hpp"
#include "passes/diagnosis/explain.hpp"
#include "passes/diagnosis/value_check.hpp"
#include "passes/diagnosis/verdict.hpp"
#include "passes/repair/mending.hpp"
#include "passes/snapshots/disagreement.hpp"
#include "passes/snapshots/graph_traits.hpp"
#include "runtime/tensor/agreement.hpp"
#include "runtime/usable_inputs.hpp"

namespace dimscope {
namespace {

/// Runs one method of the written program, and holds it against what it should give.
class Verification {
 public:
  Verification(const Document& document, const Program& written, const Mending& mending, std::size_t index,
               const RepairRequest& request)
      : original_(*document.program),
        before_(original_.methods[index]),
        target_(request.target),
        compile_(mending.compile_of(index)),
        run_(written, written.methods[index], {.target = target_}) {
    InputKind kind = InputKind::given;
    if (index == mending.chosen().front()) calls_ = request.calls;
    if (calls_.empty()) {
      kind = InputKind::stored;
      if (std::optional<Inputs> example = stored_example(document, before_)) calls_.push_back(*std::move(example));
    }
    if (calls_.empty()) {
      FinishedRun own = run_on_own_inputs(written, written.methods[index], {.target = target_});
      if (calls_.emplace_back(std::move(own.inputs)).are_invented) kind = InputKind::made_up;
      run_ = std::move(own.run);
    } else {
      run_calls(run_, calls_);
    }
    diagnosis_ = explain(run_.prediction(), written.methods[index], target_);
    diagnosis_.coverage = {.yardstick = Yardstick::reference_run, .inputs = kind};
  }

  /// The diagnosis of the written method, or why it will not do.
  std::expected<Diagnosis, std::string> verify() && {
    if (diagnosis_.has_error()) return std::unexpected("a run still fails: " + diagnosis_.findings.front().message);
    if (auto fault = compile_ != nullptr ? against_model() : against_original()) return std::unexpected(*fault);
    if (auto doubt = doubt_release(target_.release)) diagnosis_.findings.push_back(*std::move(doubt));
    settle_verdict(diagnosis_);
    diagnosis_.methods = {{before_.name, diagnosis_.verdict}};
    return std::move(diagnosis_);
  }

 private:
  [[nodiscard]] std::optional<std::string> against_original() const {
    Run original(original_, before_, {.target = target_, .past_refusals = true});
    run_calls(original, calls_);
    const std::vector<ValuePair> got = run_.outputs();
    const std::vector<ValuePair> wanted = original.outputs();
    for (std::size_t i = 0; i < std::min(got.size(), wanted.size()); ++i) {
      if (!got[i].faithful || !wanted[i].reference) continue;
      const Difference difference = compare_values(to_tensor(*got[i].faithful), to_tensor(*wanted[i].reference));
      if (difference) return fmt::format("output {} would change: {}", i, difference.describe());
    }
    return std::nullopt;
  }

  std::optional<std::string> against_model() {
    const Graph& last = compile_->audit.snapshot(compile_->audit.last_snapshot());
    // A graph knows nothing of what earlier calls left in the buffers.
    if (calls_.size() > 1) return against_original();
    const ModelResults model = model_results(compile_->audit, as_arguments(&before_, calls_.front()));
    const bool is_random = !random_draws(last).empty();
    if (is_random || model.results.obstacle) {
      const std::string_view name = is_random                         ? unchecked::randomness
                                    : model.results.unchecked.empty() ? unchecked::passes
                                                                      : model.results.unchecked;
      diagnosis_.findings.push_back(
          {left_unchecked(name, "we cannot tell whether the program gives PyTorch's results")});
      return std::nullopt;
    }
    Evaluation got;
    for (const ValuePair& output : run_.outputs()) got.outputs.push_back(output.faithful.transform(to_tensor));
    drop_appended_weights(got, last);
    const Tolerance tolerance =
        before_.delegates.empty() ? tolerance_for(last) : tolerance_for(last).on_another_processor();
    diagnosis_.coverage.yardstick = model.yardstick;
    const std::optional<Disagreement> fault = first_disagreement(got, model.results, model.output_count, tolerance);
    if (!fault) return std::nullopt;
    return fmt::format("{} would still not be PyTorch's", fault->name);
  }

  const Program& original_;
  const Method& before_;
  const Target& target_;
  const TracedCompile* compile_;
  std::vector<Inputs> calls_;
  Run run_;
  Diagnosis diagnosis_;
};

std::expected<Repair, std::string> write_and_verify(const Document& document, const Mending& mending,
                                                    const RepairRequest& request) {
  const Program& original = *document.program;
  const bool is_untouched = mending.changes().empty() && !original.storage.pte.empty();
  Repair repair{.pte = is_untouched ? std::string(original.storage.pte.text()) : write_pte(mending.program()),
                .remarks = mending.changes()};
  Program written = read_pte(Bytes::copy_of(repair.pte));
  written.external = original.external;
  written.bundled_cases = original.bundled_cases;
  if (std::optional<std::string> obstacle = mending.obstacle(written)) return std::unexpected(*obstacle);

  std::vector<Diagnosis> methods;
  for (const std::size_t index : mending.chosen()) {
    auto verified = Verification(document, written, mending, index, request).verify();
    if (!verified) {
      return std::unexpected(fmt::format("cannot repair {}: {}", written.methods[index].name, verified.error()));
    }
    methods.push_back(*std::move(verified));
  }
  repair.diagnosis = combine(std::move(methods));
  if (mending.changes().empty()) repair.remarks.emplace_back("there is nothing to repair");

  const Bytes& bundle = original.storage.bpte;
  if (!bundle.empty() && request.keeps_bundle) {
    repair.pte = is_untouched ? std::string(bundle.text()) : write_bpte(bundle, repair.pte);
  }
  if (!bundle.empty() && !request.keeps_bundle) {
    repair.remarks.emplace_back("left out the test cases, which a .bpte would keep");
  }
  return repair;
}

}  // namespace

Repair fix_program(const Document& document, const RepairRequest& request) {
  Mending mending(document, request, Weights::moved);
  auto repair = write_and_verify(document, mending, request);
  // An initial value is stored only if a result depends on it: a KV cache's would be as large as the cache.
  if (!repair && mending.keep_initial_values()) repair = write_and_verify(document, mending, request);
  if (repair) return *std::move(repair);

  Diagnosis diagnosis = run_document(document, request.method, request.target, {.calls = request.calls}).diagnosis;
  if (!diagnosis.has_error()) diagnosis = check_document(document, request.method, request.target);
  if (!diagnosis.has_error()) {
    add_finding(diagnosis,
                {{.kind = FindingKind::silently_wrong, .severity = Severity::error, .message = repair.error()}});
  }
  return {.remarks = {repair.error()}, .diagnosis = std::move(diagnosis)};
}

bool can_fix(const Document& document, const std::string& method, const Target& target) {
  if (!document.program || (document.program->storage.pte.empty() && !(document.trace && document.trace->replayed))) {
    return false;
  }
  try {
    const RepairRequest request{.method = method, .target = target};
    const Mending mending(document, request, Weights::left);
    return !mending.obstacle(mending.program());
  } catch (const Error&) {
    return false;
  }
}

}  // namespace dimscope
