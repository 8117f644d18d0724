#include "runtime/backends/spelling.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "model/base/error.hpp"

namespace dimscope {

Spelling::Spelling(const Graph& graph) : graph_(graph), next_id_(std::uint32_t{1} << 31) {
  for (const NodePtr& node : graph.nodes()) next_id_ = std::max(next_id_, std::to_underlying(node->id) + 1);
}

NodeId Spelling::add(Node node) {
  node.id = NodeId{next_id_++};
  keep(std::make_shared<const Node>(std::move(node)));
  return nodes_.back()->id;
}

NodeId Spelling::add_call(std::string target, std::vector<NamedArgument> args, Val val) {
  const std::string name(short_operator_name(target));
  return add({.name = name, .target = std::move(target), .args = std::move(args), .val = std::move(val)});
}

NodeId Spelling::add_permute(NodeId input, DimsView dims) {
  const TensorVal* val = val_of(input);
  if (val == nullptr || val->sizes.size() != dims.size() || !is_permutation(dims)) {
    fail("a layout does not fit its tensor");
  }
  Dims sizes;
  for (const std::int64_t dim : dims) sizes.push_back(val->sizes[dim]);
  return add_call("aten::permute_copy", {{"self", {input}}, {"dims", Argument::list_of(dims)}},
                  dense_val(val->dtype, sizes));
}

void Spelling::stand_for(const Node& original) {
  Node last = *nodes_.back();
  by_id_.erase(last.id);
  nodes_.pop_back();
  last.id = original.id;
  last.name = original.name;
  keep(std::make_shared<const Node>(std::move(last)));
}

void Spelling::keep(const NodePtr& node) {
  nodes_.push_back(node);
  by_id_[node->id] = node.get();
}

const TensorVal* Spelling::val_of(NodeId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second->val.tensor();
}

Val Spelling::val_as(NodeId id, DType dtype) const {
  if (val_of(id) == nullptr) return {};
  TensorVal val = *val_of(id);
  val.dtype = dtype;
  return Val::of(std::move(val));
}

GraphPtr Spelling::finish() && {
  return nodes_ == graph_.nodes() ? nullptr : std::make_shared<const Graph>(std::move(nodes_), graph_.subgraphs());
}

Val dense_val(DType dtype, Dims sizes) {
  return Val::of({.dtype = dtype,
                  .sizes = sizes,
                  .strides = contiguous_strides(sizes),
                  .dim_order = contiguous_order(sizes.size())});
}

Dims inverse_of(DimsView dims) {
  if (!is_permutation(dims)) fail("{} is no permutation", format_order(dims));
  Dims inverse(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) inverse[dims[i]] = static_cast<std::int64_t>(i);
  return inverse;
}

}  // namespace dimscope
