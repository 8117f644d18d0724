#include "passes/diagnose.hpp"

#include "model/error.hpp"
#include "runtime/check.hpp"
#include "runtime/run.hpp"

namespace dimscope {
namespace {

const Program& program_of(const Document& document) {
  if (!document.program) fail("it holds no program");
  return *document.program;
}

}  // namespace

Diagnosis check_document(const Document& document, std::string_view method, const Target& target) {
  const Program& program = program_of(document);
  return check_method(program, program.method(method), target);
}

RunOutcome run_document(const Document& document, std::string_view method, const Target& target,
                        const RunRequest& request) {
  const Program& program = program_of(document);
  const Method& chosen = program.method(method);
  Run run(program, chosen, {.target = target, .past_refusals = request.past_refusals});
  for (const Inputs& inputs : request.calls.empty() ? std::vector{default_inputs(program, chosen)} : request.calls) {
    run.start(inputs);
    run.finish();
  }
  RunOutcome outcome{.diagnosis = run.diagnosis()};
  for (const ValuePair& output : run.outputs()) {
    if (output.faithful) outcome.outputs.push_back(*output.faithful);
    if (output.reference) outcome.references.push_back(*output.reference);
  }
  return outcome;
}

}  // namespace dimscope
