#include "passes/compiler/decompositions/tracer.hpp"

#include <algorithm>
#include <utility>

#include "model/base/limits.hpp"
#include "passes/compiler/core_aten.hpp"
#include "passes/compiler/decompositions/composite.hpp"
#include "passes/compiler/decompositions/view_inverses.hpp"
#include "passes/compiler/graph_editor.hpp"
#include "runtime/graphs/node_call.hpp"

namespace dimscope::lowering {
namespace {

constexpr Limit lowered_nodes{"nodes in a decomposed graph", 1'000'000};

/// FX records neither defaults nor, for us, where a tensor lives.
void drop_defaults(Node& call, const Schema& schema) {
  std::erase_if(call.args, [&](const NamedArgument& argument) {
    const std::optional<std::size_t> index = schema.index_of(argument.name);
    if (index && argument.value == schema.parameters[*index].default_value) return true;
    return argument.name == "device" || argument.name == "layout" || argument.name == "pin_memory";
  });
}

}  // namespace

Tracer::Alias& Tracer::alias(const Tensor& tensor) { return aliases_.at(std::to_underlying(tensor.handle())); }

const Tracer::Alias& Tracer::alias(const Tensor& tensor) const {
  return aliases_.at(std::to_underlying(tensor.handle()));
}

Tensor Tracer::add_alias(Alias alias) {
  aliases_.push_back(std::move(alias));
  return {*this, NodeId{static_cast<std::uint32_t>(aliases_.size() - 1)}};
}

Tensor Tracer::own_storage(NodeId node) {
  storages_.push_back({node});
  return add_alias({.node = node, .storage = storages_.size() - 1});
}

NodeId Tracer::append(Node node) {
  lowered_nodes.enforce(nodes_.size());
  if (node.origins.empty()) node.origins = {original_};
  node.id = NodeId{static_cast<std::uint32_t>(nodes_.size())};
  return nodes_.emplace_back(std::move(node)).id;
}

void Tracer::resolve_inputs(Node& node) {
  map_inputs(node, [this](NodeId handle) { return node_of({*this, handle}); });
}

Tensor Tracer::call(std::string_view name, const std::vector<Operand>& operands, Keywords keywords, Val known) {
  Node node{.target = fmt::format("aten::{}", name), .dialect = Dialect::aten, .val = std::move(known)};
  const Schema* schema = find_schema(node.target);
  if (schema == nullptr) fail("we have no schema for {}", node.target);
  node.args.reserve(operands.size() + keywords.size());
  for (const Operand& operand : operands) {
    node.args.push_back({schema->parameters.at(node.args.size()).name, operand.argument});
  }
  for (const auto& [keyword, value] : keywords) node.args.push_back({std::string(keyword), value.argument});
  return dispatch(node);
}

Tensor Tracer::dispatch(const Node& call) {
  if (call.target == targets::getitem) return item({*this, first_input(call)}, item_index(call));
  const Schema* schema = find_schema(call.target);
  if (const Decomposition* decomposition = find_decomposition(call.target); decomposition && schema != nullptr) {
    return decomposition->lower(Call(*this, call, *schema));
  }
  const bool is_aten = call.target.starts_with("aten::");
  if (const std::string functional = functional_form(call.target); is_aten && !functional.empty()) {
    return functionalize(call, functional);
  }
  if (!lenient_) {
    if (!call.target.contains("::") || call.target.starts_with("higher_order::")) {
      fail("we cannot lower {}", call.target);
    }
    if (is_aten && !is_core_aten(call.target)) fail("we have no decomposition of {} to Core ATen", call.target);
    if (schema != nullptr && std::ranges::any_of(schema->parameters, &Parameter::is_written)) {
      fail("we cannot lower {}, which writes to an argument", call.target);
    }
  }
  Node node = call;
  if (schema != nullptr) drop_defaults(node, *schema);
  return record(std::move(node));
}

Tensor Tracer::record(Node call) {
  const bool takes_item_of_view = call.target == targets::getitem && alias({*this, first_input(call)}).last_step;
  std::optional<Alias> base;
  if (is_core_view(call.target) || takes_item_of_view) {
    base = alias({*this, first_input(call)});
    steps_.push_back(
        {{.target = call.target, .dialect = call.dialect, .args = call.args, .origins = {original_}}, base->last_step});
    base->last_step = steps_.size() - 1;
  }
  resolve_inputs(call);
  const NodeLookup find = [this](NodeId id) { return &nodes_.at(std::to_underlying(id)); };
  call.val = require_val(call, find, release_, &call.val);
  const NodeId node = append(std::move(call));
  if (!base) return own_storage(node);
  base->node = node;
  // As in torch, a view of a storage that was ever written to counts as stale, and so moves to its first reader.
  base->writes_seen = 0;
  return add_alias(std::move(*base));
}

Tensor Tracer::record_as_it_is(Node node) {
  resolve_inputs(node);
  return own_storage(append(std::move(node)));
}

Tensor Tracer::functionalize(const Node& call, std::string_view functional) {
  const Tensor self(*this, first_input(call));
  Node pure = call;
  pure.target = functional;
  const Tensor result = dispatch(pure);
  if (alias(result).storage == alias(self).storage) {
    // unsqueeze_ and its like change only how the tensor sees its storage.
    alias(self) = Alias(alias(result));
  } else {
    write(self, result.to(self.dtype()));
  }
  return self;
}

std::vector<const Node*> Tracer::steps_to(const Alias& view) const {
  std::vector<const Node*> steps;
  for (auto step = view.last_step; step; step = steps_[*step].previous) steps.push_back(&steps_[*step].call);
  std::ranges::reverse(steps);
  return steps;
}

Tensor Tracer::apply(const Node& step, const Tensor& input) {
  Node call = step;
  call.args.at(0).value = {input.handle()};
  return record(std::move(call));
}

void Tracer::write(const Tensor& destination, Tensor value) {
  const std::vector<const Node*> steps = steps_to(alias(destination));
  std::vector<Tensor> bases{own_storage(storages_[alias(destination).storage].node)};
  for (std::size_t i = 0; i + 1 < steps.size(); ++i) bases.push_back(apply(*steps[i], bases.back()));
  for (std::size_t i = steps.size(); i-- > 0;) {
    if (steps[i]->target == targets::getitem) {
      const std::size_t index = item_index(*steps[i--]);
      value = invert_split(Call(*this, *steps.at(i), *find_schema(steps[i]->target)), index, bases[i], value);
    } else {
      value = invert_view(Call(*this, *steps[i], *find_schema(steps[i]->target)), bases[i], value);
    }
  }
  const NodeId node = node_of(value);
  Storage& storage = storages_[alias(destination).storage];
  storage.node = node;
  ++storage.writes;
  node_of(destination);
}

NodeId Tracer::node_of(const Tensor& tensor) {
  Alias& view = alias(tensor);
  if (view.items) fail("a tuple that we decomposed is used as a whole");
  const Storage storage = storages_[view.storage];
  if (view.writes_seen == storage.writes) return view.node;
  Tensor fresh = own_storage(storage.node);
  for (const Node* step : steps_to(view)) fresh = apply(*step, fresh);
  view.node = alias(fresh).node;
  view.writes_seen = storage.writes;
  return view.node;
}

const Val& Tracer::val(const Tensor& tensor) const {
  if (alias(tensor).items) fail("an operand is a tuple");
  return nodes_[std::to_underlying(alias(tensor).node)].val;
}

bool Tracer::was_written(const Tensor& tensor) const { return storages_[alias(tensor).storage].writes > 0; }

Tensor Tracer::tuple(const std::vector<Tensor>& items) { return add_alias({.items = items}); }

bool Tracer::is_made_tuple(const Tensor& tensor) const { return alias(tensor).items.has_value(); }

std::size_t Tracer::item_count(const Tensor& tuple) const {
  return is_made_tuple(tuple) ? alias(tuple).items->size() : val(tuple).items.size();
}

Tensor Tracer::item(const Tensor& tuple, std::size_t index) {
  if (index >= item_count(tuple)) fail("a tuple of {} has no item {}", item_count(tuple), index);
  if (is_made_tuple(tuple)) return (*alias(tuple).items)[index];
  return record({.target = std::string(targets::getitem),
                 .args = {{"", {tuple.handle()}}, {"", {static_cast<std::int64_t>(index)}}}});
}

Tensor Tracer::detached(const Tensor& tensor) { return own_storage(node_of(tensor)); }

}  // namespace dimscope::lowering
