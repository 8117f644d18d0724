#include "model/formats/trace_writer.hpp"

#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/json.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/trace_format.hpp"

namespace dimscope {
namespace {

template <class Enum, class Names>
Json spelled(Enum value, const Names& names) {
  const std::string_view name = names[std::to_underlying(value)];
  return name.empty() ? Json() : Json(name);
}

/// Readers take an absent member for an empty one.
Json without_empty(Json row) {
  for (auto item = row.begin(); item != row.end();) {
    const bool is_empty =
        item->is_string() ? item->get_ref<const std::string&>().empty() : item->empty() || *item == false;
    item = is_empty ? row.erase(item) : std::next(item);
  }
  return row;
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json argument_json(const Argument& argument) {
  if (const auto* id = argument.get<NodeId>()) return {{"node", *id}};
  if (const auto* integer = argument.get<std::int64_t>()) return *integer;
  if (const auto* flag = argument.get<bool>()) return *flag;
  if (const auto* text = argument.get<std::string>()) return *text;
  if (const auto* dtype = argument.get<DType>()) return {{"dtype", name_of(*dtype)}};
  if (const auto* opaque = argument.get<Opaque>()) return {{"text", opaque->text}};
  if (const auto* format = argument.get<MemoryFormat>()) {
    return {{"memory_format", spelled(*format, trace_format::memory_formats)}};
  }
  if (const auto* number = argument.get<double>()) {
    if (std::isnan(*number)) return {{"float", "nan"}};
    return {{"float", std::isfinite(*number) ? Json(*number) : Json(fmt::format("{}", *number))}};
  }
  const auto* list = argument.get<Argument::List>();
  if (list == nullptr) return nullptr;
  Json items = Json::array();
  for (const Argument& item : *list) items.push_back(argument_json(item));
  return items;
}

Json tensor_json(const TensorVal& val) {
  Json row = {{"dtype", name_of(val.dtype)}, {"sizes", val.sizes}, {"strides", val.strides}};
  if (val.storage_offset != 0) row["offset"] = val.storage_offset;
  if (!val.symbolic_sizes.empty()) row["symbolic"] = val.symbolic_sizes;
  return row;
}

Json tensor_json(const TensorSpec& spec) {
  Json row = {{"dtype", name_of(spec.dtype)}, {"sizes", spec.sizes}, {"dim_order", spec.dim_order}};
  if (spec.dynamism != Dynamism::fixed) row["dynamism"] = spelled(spec.dynamism, trace_format::dynamisms);
  if (spec.is_const) row["const"] = true;
  if (spec.allocation) row["allocation"] = {spec.allocation->arena, spec.allocation->offset};
  if (spec.lifetime) row["lifetime"] = {spec.lifetime->first, spec.lifetime->last};
  return row;
}

template <class Tensor>
Json meta_json(const Meta<Tensor>& meta) {
  if (!meta.present) return nullptr;
  if (!meta.is_tuple) return meta.tensor() != nullptr ? tensor_json(*meta.tensor()) : Json(meta.scalar);
  Json items = Json::array();
  for (const auto& item : meta.items) items.push_back(item ? tensor_json(*item) : Json());
  return items;
}

Json makers_json(const std::vector<std::optional<NodeId>>& ids) {
  Json items = Json::array();
  for (const auto& id : ids) items.push_back(or_null(id));
  return items;
}

class TraceWriter {
 public:
  explicit TraceWriter(const Trace& trace) {
    json_ = without_empty({{trace_format::version_key, trace_format::version},
                           {"executorch", to_string(trace.release)},
                           {"replayed", trace.replayed},
                           {"script", trace.script},
                           {"stopped", trace.stopped},
                           {"notes", trace.notes},
                           {"remarks", trace.remarks}});
    for (const auto& [hash, array] : trace.constants) add_tensor(hash, array);
    for (const Lane& lane : trace.lanes) {
      json_["lanes"].push_back(without_empty({{"name", lane.name},
                                              {"kind", name_of(lane.kind)},
                                              {"method", lane.method},
                                              {"parent", or_null(lane.parent)}}));
    }
    for (const Step& step : trace.steps) add_step(step);
    for (const Emission& emission : trace.emissions) add_emission(emission);
  }

  void write(const std::filesystem::path& path) {
    if (data_.empty()) return write_file_atomically(path, dump_json(json_) + '\n');
    const std::string id = fmt::format("{:0{}x}", std::hash<std::string>()(data_), trace_format::data_id_size);
    data_.replace(0, trace_format::data_magic.size() + id.size(), std::string(trace_format::data_magic) + id);
    json_["data"] = id;
    const std::string text = dump_json(json_) + '\n';
    const FileContents files[] = {{trace_format::data_path(path), data_}, {path, text}};
    write_files_atomically(files);
  }

 private:
  /// The first block is left for the header.
  Json store(std::string_view bytes) {
    data_.resize((data_.size() / trace_format::data_alignment + 1) * trace_format::data_alignment);
    Json place = {{"offset", data_.size()}, {"size", bytes.size()}};
    data_ += bytes;
    return place;
  }

  void add_tensor(const std::string& hash, const Array& array) {
    Json row = store(array.bytes.text());
    row.update(
        {{"hash", hash}, {"dtype", name_of(array.dtype)}, {"sizes", array.sizes}, {"dim_order", array.dim_order}});
    json_["tensors"].push_back(std::move(row));
  }

  Json add_example_tensors(const std::vector<std::optional<Array>>& arrays) {
    Json names = Json::array();
    for (const auto& array : arrays) {
      names.push_back(array ? Json(fmt::format("example {}", json_["tensors"].size())) : Json());
      if (array) add_tensor(names.back().get<std::string>(), *array);
    }
    return names;
  }

  Json add_source(const SourceLine& line) {
    if (!line.known()) return nullptr;
    const auto [entry, is_new] = sources_.try_emplace(line.location() + line.function, sources_.size());
    if (is_new) {
      json_["sources"].push_back(
          {{"file", line.file}, {"line", line.line}, {"function", line.function}, {"code", line.code}});
    }
    return entry->second;
  }

  Json node_fields(const Node& node) {
    Json args = Json::array();
    for (const NamedArgument& arg : node.args) args.push_back(Json::array({arg.name, argument_json(arg.value)}));
    Json fields = without_empty({{"kind", spelled(node.kind, trace_format::node_kinds)},
                                 {"name", node.name},
                                 {"target", node.target},
                                 {"dialect", spelled(node.dialect, trace_format::dialects)},
                                 {"args", std::move(args)},
                                 {"role", spelled(node.role, trace_format::roles)},
                                 {"constant", node.constant},
                                 {"mutates", node.mutates},
                                 {"origins", node.origins},
                                 {"source", add_source(node.source)},
                                 {"made_at", add_source(node.made_at)},
                                 {"module", node.module},
                                 {"extras", node.extras}});
    if (node.val.present) fields["val"] = meta_json(node.val);
    if (node.spec.present) fields["spec"] = meta_json(node.spec);
    return fields;
  }

  /// A row holds only what differs from the last row with its id.
  std::size_t add_node(const Node& node) {
    const auto [entry, is_new] = node_rows_.try_emplace(&node, node_rows_.size());
    if (!is_new) return entry->second;
    Json& last = last_fields_.try_emplace(node.id, Json::object()).first->second;
    Json fields = node_fields(node);
    Json row = {{"id", node.id}};
    for (const auto& field : last.items()) {
      if (!fields.contains(field.key())) row[field.key()] = nullptr;
    }
    for (const auto& field : fields.items()) {
      if (last[field.key()] != field.value()) row[field.key()] = field.value();
    }
    last = std::move(fields);
    json_["nodes"].push_back(std::move(row));
    return entry->second;
  }

  std::size_t add_graph(const Graph& graph) {
    if (const auto found = graph_rows_.find(&graph); found != graph_rows_.end()) return found->second;
    Json row = Json::object();
    for (const auto& [name, inside] : graph.subgraphs()) row["subgraphs"][name] = add_graph(*inside);
    std::vector<std::pair<std::size_t, std::size_t>> runs;
    for (const NodePtr& node : graph.nodes()) {
      const std::size_t index = add_node(*node);
      if (runs.empty() || runs.back().first + runs.back().second != index) runs.emplace_back(index, 0);
      ++runs.back().second;
    }
    row["nodes"] = runs;
    json_["graphs"].push_back(std::move(row));
    return graph_rows_.emplace(&graph, graph_rows_.size()).first->second;
  }

  void add_step(const Step& step) {
    Json row = without_empty({{"name", step.name},
                              {"kind", name_of(step.kind)},
                              {"parent", or_null(step.parent)},
                              {"lane", step.lane},
                              {"before", add_graph(*step.before)},
                              {"after", add_graph(*step.after)},
                              {"source", add_source(step.defined_at)},
                              {"seconds", step.seconds}});
    if (step.failure) {
      row["failure"] = without_empty({{"message", *step.failure},
                                      {"source", add_source(step.failed_at)},
                                      {"node", or_null(step.failed_node)},
                                      {"recovered", step.recovered}});
    }
    if (step.example) {
      row["example"]["inputs"] = add_example_tensors(step.example->inputs);
      row["example"]["results"] = add_example_tensors(step.example->results);
    }
    for (const auto& [symbol, range] : step.ranges) row["ranges"][symbol] = {range.least, or_null(range.most)};
    if (!step.frozen.empty()) row["frozen"] = step.frozen;
    json_["steps"].push_back(std::move(row));
  }

  void add_emission(const Emission& emission) {
    Json row = {{"program", structure_json(*emission.program)}};
    for (const EmittedMethod& method : emission.methods) {
      row["methods"].push_back({{"name", method.name},
                                {"lane", method.lane},
                                {"step", method.step},
                                {"instruction_nodes", makers_json(method.node_of_instruction)},
                                {"value_nodes", makers_json(method.node_of_value)}});
    }
    try {
      row["pte"] = store(write_pte(*emission.program));
    } catch (const Error& error) {
      json_["notes"].push_back(fmt::format("only the program's structure is stored: {}", error.what()));
    }
    json_["emissions"].push_back(std::move(row));
  }

  Json json_;
  std::string data_;
  std::map<std::string, std::size_t> sources_;
  std::unordered_map<const Node*, std::size_t> node_rows_;
  std::unordered_map<const Graph*, std::size_t> graph_rows_;
  std::unordered_map<NodeId, Json> last_fields_;
};

}  // namespace

void write_trace(const Trace& trace, const std::filesystem::path& path) {
  const std::filesystem::path side_file = trace_format::data_path(path);
  within(side_file.string(), [&] {
    const bool is_foreign = exists(side_file) && !map_file(side_file).has_at(0, trace_format::data_magic);
    if (is_foreign) fail("it is not a trace's side file, so name the trace otherwise");
  });
  TraceWriter(trace).write(path);
}

}  // namespace dimscope
