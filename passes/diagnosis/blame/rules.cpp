#include "passes/diagnosis/blame/rules.hpp"

namespace dimscope {
namespace {

using namespace rules;

struct Rule {
  CauseKind kind;
  Answer (*answer)(const Symptom&, Evidence&);
};

template <class Seen>
Answer ask(Answer (*rule)(const Seen&, Evidence&), const Symptom& symptom, Evidence& evidence) {
  const Seen* seen = std::get_if<Seen>(&symptom);
  return seen == nullptr ? std::nullopt : rule(*seen, evidence);
}

/// A rule answers only for the kind of symptom that it takes.
template <auto rule>
Answer on(const Symptom& symptom, Evidence& evidence) {
  return ask(rule, symptom, evidence);
}

Answer the_link_that_left_it(const BadMeta& seen, Evidence& evidence) { return cause_in(*evidence.audit, *seen.flaw); }

Answer the_link_that_lost_it(const DrawLost& seen, Evidence& /*evidence*/) { return Cause{.link = seen.link}; }

constexpr Rule in_order[] = {
    {CauseKind::left_bad_meta, on<the_link_that_left_it>},

    // The inputs bring the fault about.
    {CauseKind::inputs_outside_export, on<sizes_breach_the_export>},
    {CauseKind::size_frozen, on<a_step_froze_the_size>},
    {CauseKind::input_values, on<given_values_are_refused>},
    {CauseKind::input_sizes, on<given_sizes_are_refused>},

    // A pass or the model does.
    {CauseKind::broke_the_graph, on<a_pass_broke_the_graph>},
    {CauseKind::believed_bad_meta, on<call_has_bad_meta>},
    {CauseKind::memory_plan, on<a_pass_placed_it>},
    {CauseKind::layout_from_pass, on<a_pass_chose_the_layout>},
    {CauseKind::layout_from_model, on<the_model_chose_the_layout>},
    {CauseKind::made_the_call, on<a_pass_made_the_call>},
    {CauseKind::broke_the_graph, on<a_pass_broke_the_partition>},
    {CauseKind::backend, on<a_backend_refuses_its_own_blob>},

    // An earlier pass may have left what the step could not take.
    {CauseKind::left_bad_meta, on<raised_on_bad_meta>},
    {CauseKind::changed_operand, on<a_pass_changed_its_operand>},
    {CauseKind::made_the_call, on<a_pass_made_the_named_node>},
    {CauseKind::changed_signature, on<a_pass_changed_the_signature>},
    {CauseKind::left_behind, on<no_stage_took_the_node>},
    {CauseKind::raised, on<the_step_itself>},

    // Results change between two graphs.
    {CauseKind::exporter, on<only_the_export_lies_between>},
    {CauseKind::believed_bad_meta, on<a_stock_pass_trusted_a_stale_val>},
    {CauseKind::changed_values, on<the_likeliest_suspect>},
    {CauseKind::froze_randomness, on<the_link_that_lost_it>},

    // The program is not what its graph says.
    {CauseKind::believed_bad_meta, on<invalid_for_bad_meta>},
    {CauseKind::ran_on_specs, on<invalid_after_users_pass>},
    {CauseKind::emitter, on<invalid_by_the_emitter>},
    {CauseKind::believed_bad_meta, on<departs_for_bad_meta>},
    {CauseKind::left_behind, on<a_folded_node_was_never_lowered>},
    {CauseKind::ran_on_specs, on<departs_after_users_pass>},
    {CauseKind::backend, on<departs_in_a_delegate>},
    {CauseKind::emitter, on<departs_by_the_emitter>},
    {CauseKind::believed_bad_meta, on<the_serializer_trusted_bad_meta>},
    {CauseKind::misled_backend, on<users_pass_touched_the_blobs_node>},
    {CauseKind::serializer, on<the_nodes_visitor>},
    {CauseKind::backend, on<the_blobs_writer>},
    {CauseKind::relabelled_weight, on<a_pass_relabelled_the_weight>},
    {CauseKind::emitter, on<stored_by_the_emitter>},
};

}  // namespace

Cause blame(const Symptom& symptom, Evidence& evidence) {
  for (const Rule& rule : in_order) {
    if (Answer cause = rule.answer(symptom, evidence)) {
      cause->kind = rule.kind;
      return *std::move(cause);
    }
  }
  return {.kind = CauseKind::as_written};
}

}  // namespace dimscope
