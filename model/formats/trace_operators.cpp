#include <utility>

#include "model/formats/trace_fields.hpp"

namespace dimscope::trace_format {
namespace {

Schema read_schema(const Json& row) {
  Schema schema{.name = text_of(row, "name"),
                .returns = as_texts(items_of(row, "returns")),
                .functional = text_of(row, "functional")};
  for (const Json& item : items_of(row, "parameters")) {
    const bool is_out = flag_of(item, "out");
    Parameter parameter{
        .name = text_of(item, "name"), .type = text_of(item, "type"), .is_written = is_out, .is_out = is_out};
    if (const Json* value = find_member(item, "default")) parameter.default_value = read_argument(*value);
    schema.parameters.push_back(std::move(parameter));
  }
  return schema;
}

/// Absent if the trace lacks a tensor that it needs.
std::optional<Definition> read_definition(const Json& row, const std::vector<GraphPtr>& graphs,
                                          const NamedArrays& tensors) {
  const auto is_lost = [&](const Json& hash) { return !hash.is_null() && !tensors.contains(as_text(hash)); };
  if (std::ranges::any_of(items_of(row, "inputs"), is_lost)) return std::nullopt;
  Definition definition{read_arguments(member(row, "args")), arrays_named(items_of(row, "inputs"), tensors)};
  if (const Json* graph = find_member(row, "graph")) {
    definition.body = graphs[as_index(*graph, graphs.size(), "graph")];
    for (const NodePtr& node : definition.body->nodes()) {
      if (const auto data = tensors.find(node->constant); data != tensors.end()) definition.constants.insert(*data);
    }
  }
  for (const std::optional<Array>& result : arrays_named(items_of(row, "results"), tensors)) {
    if (!result) return std::nullopt;
    definition.results.push_back(*result);
  }
  return definition;
}

/// Whether the operator has bodies, and none of them reads the tensor.
bool is_never_read(const std::string& parameter, const std::vector<Definition>& definitions) {
  const auto ignores_it = [&](const Definition& definition) {
    const auto argument = std::ranges::find(definition.args, parameter, &NamedArgument::name);
    const NodeId* slot = argument == definition.args.end() ? nullptr : argument->value.get<NodeId>();
    if (slot == nullptr || definition.body == nullptr || std::to_underlying(*slot) >= definition.body->size()) {
      return false;
    }
    return !users_in(*definition.body).contains(definition.body->nodes()[std::to_underlying(*slot)]->id);
  };
  return !definitions.empty() && std::ranges::all_of(definitions, ignores_it);
}

void mark_scratch(RecordedOperators& operators) {
  for (auto& [name, recorded] : operators) {
    const auto functional = operators.find(recorded.schema.functional);
    if (functional == operators.end()) continue;
    for (Parameter& parameter : recorded.schema.parameters) {
      parameter.is_scratch = is_never_read(parameter.name, functional->second.definitions);
    }
  }
}

}  // namespace

std::vector<std::optional<Array>> arrays_named(const Json::array_t& hashes, const NamedArrays& tensors) {
  std::vector<std::optional<Array>> arrays;
  for (const Json& hash : hashes) {
    const auto found = hash.is_null() ? tensors.end() : tensors.find(as_text(hash));
    arrays.push_back(found == tensors.end() ? std::nullopt : std::optional(found->second));
  }
  return arrays;
}

RecordedOperators read_operators(const Json::array_t& rows, const std::vector<GraphPtr>& graphs,
                                 const NamedArrays& tensors) {
  RecordedOperators operators;
  for (const Json& row : rows) {
    within("operator", operators.size(), [&] {
      RecordedOperator recorded{read_schema(row)};
      for (const Json& item : items_of(row, "definitions")) {
        if (auto definition = read_definition(item, graphs, tensors)) {
          recorded.definitions.push_back(*std::move(definition));
        }
      }
      operators[text_of(row, "name")] = std::move(recorded);
    });
  }
  mark_scratch(operators);
  return operators;
}

}  // namespace dimscope::trace_format
