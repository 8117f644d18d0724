#pragma once

#include "passes/diagnosis/blame/cause.hpp"

// Each rule is a row of the one list in rules.cpp, which says in which order they are tried.

namespace dimscope::rules {

// input_rules.cpp
Answer sizes_breach_the_export(const ProgramFault&, Evidence&);
Answer a_step_froze_the_size(const ProgramFault&, Evidence&);
Answer given_values_are_refused(const ProgramFault&, Evidence&);
Answer given_sizes_are_refused(const ProgramFault&, Evidence&);

// program_rules.cpp
Answer a_pass_broke_the_graph(const ProgramFault&, Evidence&);
Answer call_has_bad_meta(const ProgramFault&, Evidence&);
Answer a_pass_placed_it(const ProgramFault&, Evidence&);
Answer a_pass_chose_the_layout(const ProgramFault&, Evidence&);
Answer the_model_chose_the_layout(const ProgramFault&, Evidence&);
Answer a_pass_made_the_call(const ProgramFault&, Evidence&);
Answer a_pass_broke_the_partition(const ProgramFault&, Evidence&);
Answer a_backend_refuses_its_own_blob(const ProgramFault&, Evidence&);

// exception_rules.cpp
Answer raised_on_bad_meta(const StepRaised&, Evidence&);
Answer a_pass_changed_its_operand(const StepRaised&, Evidence&);
Answer a_pass_made_the_named_node(const StepRaised&, Evidence&);
Answer a_pass_changed_the_signature(const StepRaised&, Evidence&);
Answer no_stage_took_the_node(const StepRaised&, Evidence&);
Answer the_step_itself(const StepRaised&, Evidence&);

// value_rules.cpp
Answer only_the_export_lies_between(const ValuesPart&, Evidence&);
Answer a_stock_pass_trusted_a_stale_val(const ValuesPart&, Evidence&);
Answer the_likeliest_suspect(const ValuesPart&, Evidence&);

// emission_rules.cpp
Answer invalid_for_bad_meta(const InvalidProgram&, Evidence&);
Answer invalid_after_users_pass(const InvalidProgram&, Evidence&);
Answer invalid_by_the_emitter(const InvalidProgram&, Evidence&);
Answer departs_for_bad_meta(const ProgramDeparts&, Evidence&);
Answer a_folded_node_was_never_lowered(const ProgramDeparts&, Evidence&);
Answer departs_after_users_pass(const ProgramDeparts&, Evidence&);
Answer departs_in_a_delegate(const ProgramDeparts&, Evidence&);
Answer departs_by_the_emitter(const ProgramDeparts&, Evidence&);
Answer the_serializer_trusted_bad_meta(const BlobDeparts&, Evidence&);
Answer users_pass_touched_the_blobs_node(const BlobDeparts&, Evidence&);
Answer the_nodes_visitor(const BlobDeparts&, Evidence&);
Answer the_blobs_writer(const BlobDeparts&, Evidence&);
Answer a_pass_relabelled_the_weight(const WrongContents&, Evidence&);
Answer stored_by_the_emitter(const WrongContents&, Evidence&);

}  // namespace dimscope::rules
