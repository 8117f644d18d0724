#include <algorithm>
#include <map>

#include "model/error.hpp"
#include "model/formats/pte.hpp"
#include "passes/repair/relayout.hpp"
#include "passes/repair/repair.hpp"
#include "runtime/check.hpp"
#include "runtime/compare.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

Run finished_run(const Program& program, const Method& method, const RunOptions& options, const Inputs& inputs) {
  Run run(program, method, options);
  run.start(inputs);
  run.finish();
  return run;
}

std::string first_error(const Diagnosis& diagnosis) { return diagnosis.findings.at(0).message; }

class Fixer {
 public:
  Fixer(const Program& program, const Target& target) : original_(program), target_(target), fixed_(program) {}

  Repair fix(std::string_view only) && {
    const Method* chosen = only.empty() ? nullptr : &original_.method(only);
    for (std::size_t i = 0; i < original_.methods.size(); ++i) {
      const Method& method = original_.methods[i];
      if (chosen != nullptr && chosen != &method) continue;
      checks_[i] = check_method(original_, method, target_);
      if (checks_[i].has_error()) rewrite(i);
    }
    if (rewritten_.empty()) {
      repair_.remarks.emplace_back("there is nothing to repair");
      rewritten_.push_back(index_of(original_.method(only)));
    }
    std::string file = write_pte(fixed_);
    Program written = read_pte(Bytes::copy_of(file));
    written.external = original_.external;
    if (std::ranges::all_of(rewritten_, [&](std::size_t i) { return verify(written, i); })) {
      repair_.pte = std::move(file);
    }
    return std::move(repair_);
  }

 private:
  [[nodiscard]] std::size_t index_of(const Method& method) const { return &method - original_.methods.data(); }

  void rewrite(std::size_t index) {
    const Method& method = original_.methods[index];
    Relayout result = within("method", method.name, [&] { return relayout(original_, method, target_); });
    result.changes.push_back(fmt::format("added {} in all, and planned the memory again",
                                         counted(result.copies, "layout copy", "layout copies")));
    for (const std::string& change : result.changes) {
      repair_.remarks.push_back(fmt::format("{}: {}", method.name, change));
    }
    fixed_.methods[index] = std::move(result.method);
    rewritten_.push_back(index);
  }

  bool refuse(const Method& method, const std::string& reason) {
    repair_.remarks = {fmt::format("cannot repair {}: {}", method.name, reason)};
    if (!repair_.diagnosis.has_error()) repair_.diagnosis = checks_[index_of(method)];
    return false;
  }

  bool verify(const Program& written, std::size_t index) {
    const Method& before = original_.methods[index];
    const Method& after = written.methods[index];
    const Diagnosis check = check_method(written, after, target_);
    if (check.has_error()) return refuse(before, "no choice of dim orders ends this: " + first_error(check));

    const Inputs inputs = random_inputs(before);
    const Run run = finished_run(written, after, {.target = target_}, inputs);
    repair_.diagnosis = run.diagnosis();
    if (repair_.diagnosis.has_error()) return refuse(before, "a run still fails: " + first_error(repair_.diagnosis));
    return verify_values(before, run.outputs(),
                         finished_run(original_, before, {.target = target_, .past_refusals = true}, inputs).outputs());
  }

  bool verify_values(const Method& method, const std::vector<ValuePair>& got, const std::vector<ValuePair>& wanted) {
    std::size_t compared = 0;
    for (std::size_t i = 0; i < std::min(got.size(), wanted.size()); ++i) {
      if (!got[i].faithful || !wanted[i].reference) continue;
      const Difference difference = compare_values(to_tensor(*got[i].faithful), to_tensor(*wanted[i].reference));
      if (difference) return refuse(method, fmt::format("output {} would change: {}", i, difference.describe()));
      ++compared;
    }
    repair_.remarks.push_back(
        fmt::format("{}: on seeded inputs it gives the original's reference results ({} of {} compared)", method.name,
                    compared, counted(method.outputs.size(), "output")));
    return true;
  }

  const Program& original_;
  const Target& target_;
  Program fixed_;
  std::map<std::size_t, Diagnosis> checks_;  ///< Of the original's methods.
  std::vector<std::size_t> rewritten_;
  Repair repair_;
};

}  // namespace

Repair fix_program(const Program& program, std::string_view method, const Target& target) {
  return Fixer(program, target).fix(method);
}

}  // namespace dimscope
