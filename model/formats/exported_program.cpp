#include "model/formats/exported_program.hpp"

#include <algorithm>
#include <utility>

#include "model/base/error.hpp"
#include "model/formats/graph_json.hpp"
#include "model/formats/graph_json_values.hpp"
#include "model/formats/torch_save.hpp"
#include "model/methods.hpp"

namespace dimscope {
namespace {

constexpr std::string_view oldest_graph_entry = "serialized_exported_program.json";
constexpr std::string_view etrecord_marker = "ETRECORD_V";

/// Gathers the graphs and tensors of one archive.
class TraceBuilder {
 public:
  explicit TraceBuilder(Release release) : reader_(release), trace_{.release = release} {}

  /// A graph of a method that already has one follows that one as a further step.
  void add_graph(const Json& json, const std::string& method, const std::string& constant_prefix = {}) {
    const auto lane = std::ranges::find(trace_.lanes, method, &Lane::name);
    const bool is_first = lane == trace_.lanes.end();
    Step step{.lane = LaneId(lane - trace_.lanes.begin()), .changed = true};
    if (is_first) trace_.lanes.push_back({.name = method, .method = method});
    step.before = std::make_shared<const Graph>();
    for (const Step& earlier : trace_.steps) {
      if (earlier.lane == step.lane) step.before = earlier.after;
    }
    constant_prefix_ = constant_prefix;
    step.after = reader_.read(json, constant_prefix, step.before.get());
    const bool is_edge = std::ranges::any_of(step.after->nodes(), [](const NodePtr& node) {
      return node->dialect == Dialect::edge || node->target == targets::delegate;
    });
    step.name = is_edge ? "to_edge" : "export";
    step.kind = is_first ? StepKind::exporter : StepKind::pass;
    trace_.steps.push_back(std::move(step));
  }

  /// The entry is a dictionary of tensors that torch.save wrote.
  void add_saved_weights(const ZipReader& archive, const std::string& entry) {
    for (SavedValue& value : read_if_possible(archive, entry)) {
      if (value.array) trace_.constants.emplace(constant_prefix_ + value.key, std::move(*value.array));
    }
  }

  /// The weights that a .pt2 stores raw, as FOLDER/NAME_config.json lists them.
  void add_raw_weights(const ZipReader& archive, const std::string& folder, const std::string& config) {
    if (!archive.contains(folder + config)) return;
    const Json listing = parse_json(archive.read(folder + config).text());
    for (const auto& entry : member(listing, "config").items()) {
      within("weight", entry.key(), [&] { add_raw_weight(archive, folder, entry.key(), entry.value()); });
    }
  }

  void add_example(const ZipReader& archive, const std::string& entry) {
    Step& step = trace_.steps.back();
    Example example;
    for (SavedValue& value : read_if_possible(archive, entry)) example.inputs.push_back(std::move(value.array));
    const auto wanted = std::ranges::count(step.after->nodes(), InputRole::user_input, &Node::role);
    if (step.kind == StepKind::exporter && std::ssize(example.inputs) == wanted) {
      step.example = std::make_shared<const Example>(std::move(example));
    }
  }

  Trace finish() && {
    if (trace_.steps.empty()) fail("it holds no graph");
    return std::move(trace_);
  }

 private:
  /// The graph is worth opening even where its pickled tensors are beyond us.
  std::vector<SavedValue> read_if_possible(const ZipReader& archive, const std::string& entry) {
    try {
      if (archive.contains(entry)) return read_torch_save(archive.read(entry));
    } catch (const Error& error) {
      trace_.notes.push_back(fmt::format("{} was not read: {}", entry, error.what()));
    }
    return {};
  }

  void add_raw_weight(const ZipReader& archive, const std::string& folder, const std::string& name, const Json& entry) {
    if (member(entry, "use_pickle").get<bool>()) {
      trace_.notes.push_back(fmt::format("{} is a pickled object, which we never load", name));
      return;
    }
    const TensorVal val = read_tensor_meta(member(entry, "tensor_meta"), GraphWriter::torch, trace_.release);
    const Bytes storage = archive.read(folder + member(entry, "path_name").get<std::string>());
    trace_.constants.emplace(constant_prefix_ + name,
                             array_from_storage(val.dtype, val.sizes, val.strides, val.storage_offset, storage));
  }

  GraphJsonReader reader_;
  Trace trace_;
  std::string constant_prefix_;  ///< Of the graph added last, to which weights belong.
};

/// The top folder of a .pt2, with its slash.
std::optional<std::string> pt2_folder(const ZipReader& archive) {
  constexpr std::string_view marker = "archive_format";
  for (const std::string& name : archive.names()) {
    if (name.ends_with(marker)) return name.substr(0, name.size() - marker.size());
  }
  return std::nullopt;
}

void require_entry(const ZipReader& archive, const std::string& entry, std::string_view what, std::string_view wanted) {
  if (!archive.contains(entry)) return;
  const Bytes given = archive.read(entry);
  if (given.text() != wanted) fail(".pt2 {} {} is not one that we read ({})", what, given.text().substr(0, 20), wanted);
}

Json read_json_entry(const ZipReader& archive, const std::string& entry) {
  const Bytes bytes = archive.read(entry);
  return within(entry, [&] { return parse_json(bytes.text()); });
}

void read_oldest_pt2(const ZipReader& archive, TraceBuilder& builder) {
  builder.add_graph(read_json_entry(archive, std::string(oldest_graph_entry)), std::string(default_method));
  for (const char* entry : {"serialized_state_dict.pt", "serialized_constants.pt", "serialized_state_dict.json",
                            "serialized_constants.json"}) {
    builder.add_saved_weights(archive, entry);
  }
  builder.add_example(archive, "serialized_example_inputs.pt");
}

/// torch.export.save writes one model, called "model". Other tools may package several.
void read_pt2_model(const ZipReader& archive, const std::string& top, const std::string& model, TraceBuilder& builder) {
  const bool is_only = model == "model";
  builder.add_graph(read_json_entry(archive, fmt::format("{}models/{}.json", top, model)),
                    is_only ? std::string(default_method) : model, is_only ? "" : model + "/");
  for (const std::string_view kind : {"weights", "constants"}) {
    const std::string folder = fmt::format("{}data/{}/", top, kind);
    builder.add_raw_weights(archive, folder, fmt::format("{}_{}_config.json", model, kind));
    builder.add_saved_weights(archive, folder + model + ".pt");
  }
  builder.add_example(archive, fmt::format("{}data/sample_inputs/{}.pt", top, model));
}

void read_etrecord_graph(const ZipReader& archive, const std::string& entry, const std::string& method,
                         TraceBuilder& builder) {
  builder.add_graph(read_json_entry(archive, entry), method, entry + "/");
  builder.add_saved_weights(archive, entry + "_state_dict");
  builder.add_saved_weights(archive, entry + "_constants");
  builder.add_example(archive, entry + "_example_inputs");
}

}  // namespace

bool is_pt2(const ZipReader& archive) {
  return pt2_folder(archive).has_value() || archive.contains(std::string(oldest_graph_entry));
}

Trace read_pt2(const ZipReader& archive, Release release) {
  TraceBuilder builder(release);
  const std::optional<std::string> top = pt2_folder(archive);
  if (!top) {
    read_oldest_pt2(archive, builder);
    return std::move(builder).finish();
  }
  require_entry(archive, *top + "archive_format", "archive format", "pt2");
  require_entry(archive, *top + "archive_version", "archive version", "0");
  require_entry(archive, *top + "byteorder", "byte order", "little");
  const std::string models = *top + "models/";
  constexpr std::string_view extension = ".json";
  for (const std::string& name : archive.names()) {
    if (!name.starts_with(models) || !name.ends_with(extension)) continue;
    read_pt2_model(archive, *top, name.substr(models.size(), name.size() - models.size() - extension.size()), builder);
  }
  return std::move(builder).finish();
}

Trace read_exported_graph(const Json& exported_program, Release release) {
  TraceBuilder builder(release);
  builder.add_graph(exported_program, std::string(default_method));
  return std::move(builder).finish();
}

bool is_etrecord(const ZipReader& archive) {
  return std::ranges::any_of(archive.names(),
                             [](const std::string& name) { return name.starts_with(etrecord_marker); });
}

Trace read_etrecord(const ZipReader& archive, Release release) {
  constexpr std::string_view edge = "edge_dialect_exported_program";
  const std::vector<std::string> names = archive.names();
  for (const std::string& name : names) {
    if (name.starts_with(etrecord_marker) && name != "ETRECORD_V0") fail("{} is a version that we do not know", name);
  }
  TraceBuilder builder(release);
  const std::string exported = "exported_program";
  if (archive.contains(exported)) read_etrecord_graph(archive, exported, std::string(default_method), builder);
  for (const std::string& name : names) {
    if (name == exported || !archive.contains(name + "_state_dict")) continue;
    // An Edge graph's method follows its slash, if it has one. A graph that the user added has a lane of its own.
    const std::string_view method = name == edge ? default_method : name;
    const bool names_method = name.starts_with(fmt::format("{}/", edge));
    read_etrecord_graph(archive, name, std::string(names_method ? method.substr(edge.size() + 1) : method), builder);
  }
  return std::move(builder).finish();
}

}  // namespace dimscope
