#include <memory>
#include <regex>
#include <unordered_map>
#include <utility>

#include "model/base/limits.hpp"
#include "model/base/text.hpp"
#include "model/formats/trace_fields.hpp"
#include "model/formats/trace_format.hpp"
#include "model/program/validate.hpp"

namespace dimscope::trace_format {
namespace {

/// Some traces of format 1 hold a record whole, as "Range(low: 0, high: 6)", where others have a key for each field.
void add_extra(Node& node, const std::string& key, const std::string& text) {
  constexpr std::size_t longest = 200;
  static const std::regex record(R"(\w+\((\w+: [\w.+-]+(?:, \w+: [\w.+-]+)*)\))");
  std::smatch whole;
  if (!text.ends_with(')') || text.size() > longest || !std::regex_match(text, whole, record)) {
    node.extras.emplace(key, text);
    return;
  }
  const std::string fields = whole[1];
  for (const std::string_view field : split(fields, ',')) {
    const std::vector<std::string_view> sides = split(field, ':');
    node.extras.emplace(fmt::format("{}.{}", key, sides.at(0)), sides.at(1));
  }
}

Dims read_sizes(const Json& tensor) {
  Dims sizes = as_integers(member(tensor, "sizes"));
  validate_sizes(sizes);
  return sizes;
}

std::pair<std::int64_t, std::int64_t> read_pair(const Json& json) {
  const Dims numbers = as_integers(json);
  if (numbers.size() != 2) fail("expected two numbers, not {}", numbers.size());
  return {numbers[0], numbers[1]};
}

TensorVal read_val(const Json& json, DType dtype, Release release) {
  Dims sizes = read_sizes(json);
  Dims strides = as_integers(member(json, "strides"));
  validate_strides(sizes, strides);
  TensorVal val = make_val(dtype, std::move(sizes), std::move(strides), release);
  if (const Json* offset = find_member(json, "offset")) val.storage_offset = as_integer(*offset);
  limits::tensor_elements.enforce(static_cast<std::uint64_t>(val.storage_offset));
  val.symbolic_sizes = as_texts(items_of(json, "symbolic"));
  if (!val.symbolic_sizes.empty()) val.symbolic_sizes.resize(val.sizes.size());
  return val;
}

/// A pass may well have left a dim order that does not fit the sizes. That is for the checks to find.
TensorSpec read_spec(const Json& json, DType dtype) {
  TensorSpec spec{.dtype = dtype, .sizes = read_sizes(json), .dim_order = as_integers(member(json, "dim_order"))};
  limits::rank.enforce(spec.dim_order.size());
  spec.is_const = flag_of(json, "const");
  if (const Json* dynamism = find_member(json, "dynamism")) spec.dynamism = as_enum<Dynamism>(*dynamism, dynamisms);
  if (const Json* allocation = find_member(json, "allocation")) {
    const auto [arena, offset] = read_pair(*allocation);
    spec.allocation = {.arena = static_cast<std::uint32_t>(arena), .offset = static_cast<std::uint64_t>(offset)};
  }
  if (const Json* lifetime = find_member(json, "lifetime")) {
    const auto [first, last] = read_pair(*lifetime);
    spec.lifetime = {.first = first, .last = last};
  }
  return spec;
}

/// A tensor of a dtype that ExecuTorch lacks, such as int4, counts as no tensor.
template <class Tensor, class Read>
Meta<Tensor> read_meta(const Json& json, const Read& read) {
  Meta<Tensor> meta{.present = !json.is_null(), .is_tuple = json.is_array()};
  const auto add = [&](const Json& item) {
    const auto dtype = item.is_object() ? dtype_named(as_text(member(item, "dtype"))) : std::nullopt;
    meta.items.push_back(dtype ? std::optional(read(item, *dtype)) : std::nullopt);
  };
  if (meta.is_tuple) {
    for (const Json& item : json) add(item);
  } else if (meta.present) {
    add(json);
    if (!meta.items[0]) meta.scalar = json.is_object() ? text_of(json, "dtype") + " tensor" : as_text(json);
  }
  return meta;
}

using QParamsTable = std::vector<std::shared_ptr<const QParams>>;

std::shared_ptr<const QParams> read_qparams(const Json& row) {
  QParams qparams{.zero_points = as_integers(member(row, "zero_points")), .axis = as_integer(member(row, "axis"))};
  for (const Json& scale : items_of(row, "scales")) qparams.scales.push_back(as_double(scale));
  if (qparams.scales.empty() || qparams.zero_points.empty()) fail("it lacks a scale or a zero point");
  std::tie(qparams.lowest, qparams.highest) = read_pair(member(row, "range"));
  qparams.dtype = dtype_named(text_of(row, "dtype")).value_or(DType::bits16);
  return std::make_shared<const QParams>(std::move(qparams));
}

FoldedQParams read_folded(const Json& json, std::string_view side, const QParamsTable& table) {
  FoldedQParams folded;
  if (json.is_null()) return folded;
  for (const Json& pair : items_of(json, side)) {
    if (as_list(pair).size() != 2) fail("expected a position and a row");
    folded[as_index(pair[0], std::numeric_limits<int>::max(), "position")] =
        table[as_index(pair[1], table.size(), "qparams")];
  }
  return folded;
}

/// So that whatever shows or compares a node's meta has these too.
void describe_in_extras(Node& node, const std::string& key, const FoldedQParams& folded) {
  std::erase_if(node.extras, [&](const auto& extra) { return extra.first.starts_with(key + "["); });
  for (const auto& [position, qparams] : folded) node.extras[fmt::format("{}[{}]", key, position)] = describe(*qparams);
}

/// Roughly the memory that a value takes once it is read.
std::uint64_t footprint(const Json& json) {
  constexpr std::uint64_t per_value = 48;
  if (json.is_string()) return per_value + as_text(json).size();
  std::uint64_t total = per_value;
  if (json.is_object()) {
    for (const auto& [key, item] : as_object(json)) total += key.size() + footprint(item);
  } else if (json.is_array()) {
    for (const Json& item : json) total += item.is_number() ? sizeof(std::int64_t) : footprint(item);
  }
  return total;
}

std::uint64_t footprint(const SourceLine& line) { return line.file.size() + line.function.size() + line.code.size(); }

class NodeReader {
 public:
  NodeReader(const std::vector<SourceLine>& sources, const QParamsTable& qparams, Release release)
      : sources_(sources), qparams_(qparams), release_(release) {}

  /// A row holds only what differs from the last row with its id.
  NodePtr read(const Json& row) {
    const NodeId id = as_node_id(member(row, "id"));
    Latest& latest = latest_[id];
    Node node = latest.node ? *latest.node : Node{.id = id};
    for (const auto& [key, value] : as_object(row)) {
      within(key, [&] { set(node, key, value); });
      latest.footprints[key] = footprint(value);
    }
    if (row.contains("qparams") || row.contains("extras")) {
      describe_in_extras(node, "input_qparams", node.input_qparams);
      describe_in_extras(node, "output_qparams", node.output_qparams);
    }
    // A short row copies the whole of a long one, so the file's size is no bound on ours.
    for (const auto& [key, bytes] : latest.footprints) total_ += bytes;
    total_ += sizeof node + footprint(node.source) + footprint(node.made_at);
    limits::trace_node_bytes.enforce(total_);
    latest.node = std::make_shared<const Node>(std::move(node));
    return latest.node;
  }

 private:
  struct Latest {
    NodePtr node;
    std::map<std::string_view, std::uint64_t> footprints;
  };

  void set(Node& node, std::string_view key, const Json& value) const {
    static const Json no_text = "";
    static const Json no_items = Json::array();
    const Json& text = value.is_null() ? no_text : value;
    const Json& items = value.is_null() ? no_items : value;
    if (key == "kind") node.kind = as_enum<NodeKind>(text, node_kinds);
    if (key == "name") node.name = as_text(text);
    if (key == "target") node.target = as_text(text);
    if (key == "dialect") node.dialect = as_enum<Dialect>(text, dialects);
    if (key == "args") node.args = read_arguments(items);
    if (key == "spec") node.spec = read_meta<TensorSpec>(value, read_spec);
    if (key == "role") node.role = as_enum<InputRole>(text, roles);
    if (key == "constant") node.constant = as_text(text);
    if (key == "mutates") node.mutates = as_texts(as_list(items));
    if (key == "source") node.source = source_at(&value, sources_);
    if (key == "made_at") node.made_at = source_at(&value, sources_);
    if (key == "module") node.module = as_text(text);
    if (key == "val") {
      node.val =
          read_meta<TensorVal>(value, [&](const Json& val, DType dtype) { return read_val(val, dtype, release_); });
    }
    if (key == "qparams") {
      node.input_qparams = read_folded(value, "inputs", qparams_);
      node.output_qparams = read_folded(value, "outputs", qparams_);
    }
    if (key == "origins") {
      node.origins.clear();
      for (const Json& origin : as_list(items)) node.origins.push_back(as_node_id(origin));
    }
    if (key == "extras") {
      node.extras.clear();
      if (value.is_null()) return;
      for (const auto& [name, extra] : as_object(value)) add_extra(node, name, as_text(extra));
    }
  }

  const std::vector<SourceLine>& sources_;
  const QParamsTable& qparams_;
  Release release_;
  std::unordered_map<NodeId, Latest> latest_;
  std::uint64_t total_ = 0;
};

}  // namespace

Argument read_argument(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return {json.get<bool>()};
  if (json.is_number()) return {as_integer(json)};
  if (json.is_string()) return {as_text(json)};
  if (json.is_array()) {
    Argument::List items;
    items.reserve(json.size());
    for (const Json& item : json) items.push_back(read_argument(item));
    return {std::move(items)};
  }
  if (const Json* node = find_member(json, "node")) return {as_node_id(*node)};
  if (const Json* number = find_member(json, "float")) return {as_double(*number)};
  if (const Json* format = find_member(json, "memory_format")) return {as_enum<MemoryFormat>(*format, memory_formats)};
  if (const Json* name = find_member(json, "dtype")) {
    if (const auto dtype = dtype_named(as_text(*name))) return {*dtype};
    return {Opaque{as_text(*name)}};
  }
  return {Opaque{as_text(member(json, "text"))}};
}

std::vector<NamedArgument> read_arguments(const Json& json) {
  std::vector<NamedArgument> args;
  args.reserve(json.size());
  for (const Json& pair : as_list(json)) {
    if (as_list(pair).size() != 2) fail("an argument is not a name and a value");
    args.push_back({as_text(pair[0]), read_argument(pair[1])});
  }
  return args;
}

std::vector<NodePtr> read_nodes(const Json& trace, const std::vector<SourceLine>& sources, Release release) {
  QParamsTable qparams;
  for (const Json& row : items_of(trace, "qparams")) {
    qparams.push_back(within("qparams", qparams.size(), [&] { return read_qparams(row); }));
  }
  const Json::array_t& rows = items_of(trace, "nodes");
  NodeReader reader(sources, qparams, release);
  std::vector<NodePtr> nodes;
  nodes.reserve(rows.size());
  for (const Json& row : rows) nodes.push_back(within("node row", nodes.size(), [&] { return reader.read(row); }));
  return nodes;
}

}  // namespace dimscope::trace_format
