#include "model/formats/trace_reader.hpp"

#include <map>
#include <memory>
#include <ranges>
#include <utility>

#include "model/base/limits.hpp"
#include "model/base/platform.hpp"
#include "model/formats/program_json.hpp"
#include "model/formats/ptd.hpp"
#include "model/formats/pte.hpp"
#include "model/formats/trace_fields.hpp"
#include "model/formats/trace_format.hpp"

namespace dimscope {
namespace {

using namespace trace_format;  // NOLINT(google-build-using-namespace)

/// Reads each row of a table, and names the row in any error.
template <class Row, class Read>
void read_table(const Json& json, std::string_view key, std::string_view noun, std::vector<Row>& rows,
                const Read& read) {
  for (const Json& row : items_of(json, key)) rows.push_back(within(noun, rows.size(), [&] { return read(row); }));
}

template <class Id>
std::optional<Id> parent_of(const Json& row, std::size_t earlier_rows) {
  const Json* parent = find_member(row, "parent");
  return parent == nullptr ? std::nullopt : std::optional(Id(as_index(*parent, earlier_rows, "parent")));
}

SourceLine read_source(const Json& row) {
  return {.file = text_of(row, "file"),
          .line = static_cast<int>(as_index(member(row, "line"), std::numeric_limits<int>::max(), "line")),
          .function = text_of(row, "function"),
          .code = text_of(row, "code"),
          .repository_path = text_of(row, "path")};
}

std::map<NodeId, std::string> read_rejections(const Json& rows) {
  std::map<NodeId, std::string> reasons;
  for (const Json& row : as_list(rows)) reasons.emplace(as_node_id(member(row, "node")), text_of(row, "reason"));
  return reasons;
}

SizeRange read_range(const Json& ends) {
  if (as_list(ends).size() != 2) fail("a range is not a least and a greatest size");
  return {.least = ends[0].is_null() ? 0 : as_integer(ends[0]),
          .most = ends[1].is_null() ? std::nullopt : std::optional(as_integer(ends[1]))};
}

Bytes slice_at(const Json& place, const Bytes& data) {
  return data.slice(static_cast<std::uint64_t>(as_integer(member(place, "offset"))),
                    static_cast<std::uint64_t>(as_integer(member(place, "size"))));
}

std::vector<std::optional<NodeId>> read_makers(const Json::array_t& items, std::size_t count) {
  std::vector<std::optional<NodeId>> ids;
  for (const Json& item : items) ids.push_back(item.is_null() ? std::nullopt : std::optional(as_node_id(item)));
  ids.resize(count);
  return ids;
}

Visit read_visit(const Json& pair) {
  if (as_list(pair).size() != 2) fail("a visit is not a node and a count");
  if (pair[1].is_null()) return {as_node_id(pair[0])};
  return {as_node_id(pair[0]), as_index(pair[1], std::numeric_limits<int>::max(), "operation")};
}

/// What a trace takes from its side file.
struct SideData {
  NamedArrays tensors;
  std::map<std::size_t, Program> programs;  ///< By emission.
  std::map<std::size_t, Bytes> blobs;       ///< By step.
};

Program read_stored_program(const Json& emission, const Bytes& data) {
  Program program = read_pte(slice_at(member(emission, "pte"), data));
  for (const Json& place : items_of(emission, "ptds")) {
    if (!program.external) program.external.emplace();
    program.external->merge(read_ptd(slice_at(place, data)));
  }
  return program;
}

SideData read_side_file(const Json& json, const Bytes& data) {
  if (!data.has_at(0, data_magic) || !data.has_at(data_magic.size(), text_of(json, "data"))) {
    fail("it belongs to another trace");
  }
  SideData side;
  for (const Json& row : items_of(json, "tensors")) {
    const auto dtype = dtype_named(text_of(row, "dtype"));
    if (!dtype || find_member(row, "offset") == nullptr) continue;
    side.tensors[text_of(row, "hash")] = make_array(*dtype, as_integers(member(row, "sizes")),
                                                    as_integers(member(row, "dim_order")), slice_at(row, data));
  }
  const Json::array_t& emissions = items_of(json, "emissions");
  for (std::size_t i = 0; i < emissions.size(); ++i) {
    if (find_member(emissions[i], "pte") != nullptr) side.programs[i] = read_stored_program(emissions[i], data);
  }
  const Json::array_t& steps = items_of(json, "steps");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (const Json* blob = find_member(steps[i], "blob")) side.blobs[i] = slice_at(*blob, data);
  }
  return side;
}

class TraceReader {
 public:
  Trace read(const Json& json, const std::filesystem::path& path) {
    read_header(json);
    load_side_file(json, data_path(path));
    read_table(json, "sources", "source", sources_, read_source);
    nodes_ = read_nodes(json, sources_, trace_.release);
    read_table(json, "graphs", "graph", graphs_, [&](const Json& row) { return read_graph(row); });
    const auto graphs = graphs_ | std::views::transform(&Snapshot::graph) | std::ranges::to<std::vector>();
    trace_.operators = std::make_shared<const RecordedOperators>(
        read_operators(items_of(json, "operators"), graphs, trace_.constants));
    trace_.float_weights = within("float_weights", [&] {
      return read_float_weights(items_of(json, "float_weights"), sources_, trace_.constants);
    });
    read_table(json, "lanes", "lane", trace_.lanes, [&](const Json& row) { return read_lane(row); });
    read_table(json, "steps", "step", trace_.steps, [&](const Json& row) { return read_step(row); });
    if (trace_.steps.empty() && !trace_.stopped.empty()) fail("the trace is empty: {}", trace_.stopped);
    if (trace_.steps.empty()) fail("the trace is empty: nothing was exported or compiled while it was captured");
    read_table(json, "emissions", "emission", trace_.emissions, [&](const Json& row) { return read_emission(row); });
    std::erase_if(trace_.emissions, [](const Emission& emission) { return emission.program == nullptr; });
    return std::move(trace_);
  }

 private:
  /// A snapshot with its measures, subgraphs included: rows can nest one another far beyond what they spell out.
  struct Snapshot {
    GraphPtr graph;
    std::uint64_t depth = 1;
    std::uint64_t size = 0;
  };

  void read_header(const Json& json) {
    const std::int64_t found = as_integer(member(json, version_key));
    if (found < oldest_version || found > version) {
      fail("it is a trace of version {}, and this dimscope reads versions {} to {}", found, oldest_version, version);
    }
    const std::string release = text_of(json, "executorch");
    trace_.release = release.empty() ? newest_release : parse_release(release);
    trace_.replayed = flag_of(json, "replayed");
    trace_.script = text_of(json, "script");
    trace_.script_path = text_of(json, "script_path");
    trace_.stopped = text_of(json, "stopped");
    trace_.notes = as_texts(items_of(json, "notes"));
    trace_.remarks = as_texts(items_of(json, "remarks"));
  }

  void load_side_file(const Json& json, const std::filesystem::path& path) {
    if (text_of(json, "data").empty()) {
      trace_.notes.emplace_back("the trace was made without weights, inputs or results");
      return;
    }
    try {
      SideData side = read_side_file(json, map_file(path));
      trace_.constants = std::move(side.tensors);
      programs_ = std::move(side.programs);
      blobs_ = std::move(side.blobs);
      has_data_ = true;
    } catch (const Error& error) {
      trace_.notes.push_back(
          fmt::format("the trace has no weights, inputs or results: {}: {}", path.filename().string(), error.what()));
    }
  }

  Snapshot read_graph(const Json& row) {
    std::vector<NodePtr> nodes;
    for (const Json& run : items_of(row, "nodes")) {
      if (as_list(run).size() != 2) fail("a run of nodes is not a first row and a count");
      const std::size_t first = as_index(run[0], nodes_.size(), "node row");
      const std::size_t count = as_index(run[1], nodes_.size() - first + 1, "a run of");
      limits::trace_nodes.enforce(total_nodes_ += count);
      nodes.append_range(std::span(nodes_).subspan(first, count));
    }
    Snapshot snapshot{.size = nodes.size() + 1};
    Subgraphs subgraphs;
    if (const Json* nested = find_member(row, "subgraphs")) {
      for (const auto& [name, index] : as_object(*nested)) {
        const Snapshot& inside = graphs_[as_index(index, graphs_.size(), "graph")];
        snapshot.depth = std::max(snapshot.depth, inside.depth + 1);
        snapshot.size += inside.size;
        subgraphs[name] = inside.graph;
      }
    }
    limits::graph_depth.enforce(snapshot.depth);
    limits::nodes.enforce(snapshot.size);
    snapshot.graph = std::make_shared<const Graph>(std::move(nodes), std::move(subgraphs));
    return snapshot;
  }

  [[nodiscard]] Lane read_lane(const Json& row) const {
    return {.name = text_of(row, "name"),
            .method = text_of(row, "method"),
            .parent = parent_of<LaneId>(row, trace_.lanes.size()),
            .kind = as_enum<LaneKind>(member(row, "kind"), lane_kinds)};
  }

  Step read_step(const Json& row) {
    const std::size_t before = as_index(member(row, "before"), graphs_.size(), "graph");
    const std::size_t after = as_index(member(row, "after"), graphs_.size(), "graph");
    Step step{.name = text_of(row, "name"),
              .parent = parent_of<StepId>(row, trace_.steps.size()),
              .lane = LaneId(as_index(member(row, "lane"), trace_.lanes.size(), "lane")),
              .defined_at = source_at(find_member(row, "source"), sources_),
              .before = graphs_[before].graph,
              .after = graphs_[after].graph,
              .kind = as_enum<StepKind>(member(row, "kind"), step_kinds)};
    step_depths_.push_back(step.parent ? step_depths_[*step.parent] + 1 : 1);
    limits::graph_depth.enforce(step_depths_.back());
    step.changed = differ(*step.before, *step.after);
    if (const Json* seconds = find_member(row, "seconds")) step.seconds = as_double(*seconds);
    if (const Json* failure = find_member(row, "failure")) {
      step.failure = text_of(*failure, "message");
      step.failed_at = source_at(find_member(*failure, "source"), sources_);
      step.called_at = source_at(find_member(*failure, "called_at"), sources_);
      step.recovered = flag_of(*failure, "recovered");
      if (const Json* node = find_member(*failure, "node")) step.failed_node = as_node_id(*node);
    }
    if (const Json* example = find_member(row, "example"); example != nullptr && has_data_) {
      step.example = std::make_shared<const Example>(arrays_named(items_of(*example, "inputs"), trace_.constants),
                                                     arrays_named(items_of(*example, "results"), trace_.constants));
    }
    if (const Json* ranges = find_member(row, "ranges")) {
      for (const auto& [symbol, ends] : as_object(*ranges)) step.ranges[symbol] = read_range(ends);
    }
    if (const Json* frozen = find_member(row, "frozen")) {
      for (const auto& [input, dims] : as_object(*frozen)) step.frozen[input] = as_integers(dims);
    }
    for (const Json& visit : items_of(row, "visits")) step.visits.push_back(read_visit(visit));
    if (const auto blob = blobs_.find(trace_.steps.size()); blob != blobs_.end()) {
      step.blob = {text_of(member(row, "blob"), "backend"), blob->second};
    }
    if (const Json* calibration = find_member(row, "calibration")) {
      step.calibration = std::make_shared<const Calibration>(read_calibration(*calibration, trace_.constants));
    }
    if (const Json* exclusion = find_member(row, "exclusion")) {
      step.exclusion = as_enum<Exclusion>(*exclusion, exclusions);
    }
    if (const Json* rejections = find_member(row, "rejections")) step.rejections = read_rejections(*rejections);
    return step;
  }

  [[nodiscard]] std::optional<Testimony> read_testimony(const Json* row) const {
    if (row == nullptr || !has_data_) return std::nullopt;
    Testimony testimony{.results = arrays_named(items_of(*row, "results"), trace_.constants),
                        .message = text_of(*row, "message")};
    if (const Json* stage = find_member(*row, "stage")) {
      testimony.outcome =
          as_text(*stage) == "run" ? Testimony::Outcome::failed_to_run : Testimony::Outcome::failed_to_load;
    }
    if (const Json* code = find_member(*row, "error_code")) testimony.error_code = static_cast<int>(as_integer(*code));
    return testimony;
  }

  /// Null if it is not well formed. A faulty pass can cause that, so the rest of the trace must still open.
  std::shared_ptr<const Program> read_emitted_program(const Json& row) {
    if (auto stored = programs_.extract(trace_.emissions.size())) {
      stored.mapped().recorded_operators = trace_.operators;
      return std::make_shared<const Program>(std::move(stored.mapped()));
    }
    const Json& program = member(row, "program");
    try {
      return std::make_shared<const Program>(read_program_json(program));
    } catch (const Error& error) {
      if (items_of(row, "methods").empty()) throw;
      const StepId step =
          StepId(as_index(member(items_of(row, "methods").front(), "step"), trace_.steps.size(), "step"));
      trace_.steps[step].failure = fmt::format("the program is invalid: {}", error.what());
      trace_.steps[step].wrote_invalid_program = true;
      return nullptr;
    }
  }

  Emission read_emission(const Json& row) {
    Emission emission{.program = read_emitted_program(row)};
    if (emission.program == nullptr) return emission;
    for (const Json& entry : items_of(row, "methods")) {
      const Method& method = emission.program->method(as_text(member(entry, "name")));
      if (emission.methods.size() == emission.program->methods.size()) fail("it lists a method twice");
      emission.methods.push_back({
          .name = method.name,
          .lane = LaneId(as_index(member(entry, "lane"), trace_.lanes.size(), "lane")),
          .step = StepId(as_index(member(entry, "step"), trace_.steps.size(), "step")),
          .node_of_instruction = read_makers(items_of(entry, "instruction_nodes"), method.instructions.size()),
          .node_of_value = read_makers(items_of(entry, "value_nodes"), method.values.size()),
          .witness = read_testimony(find_member(entry, "witness")),
      });
    }
    return emission;
  }

  Trace trace_;
  bool has_data_ = false;
  std::map<std::size_t, Program> programs_;
  std::map<std::size_t, Bytes> blobs_;
  std::vector<SourceLine> sources_;
  std::vector<NodePtr> nodes_;
  std::vector<Snapshot> graphs_;
  std::vector<std::uint64_t> step_depths_;
  std::uint64_t total_nodes_ = 0;
};

}  // namespace

bool is_trace(const Json& json) { return find_member(json, version_key) != nullptr; }

Trace read_trace(const Json& json, const std::filesystem::path& path) { return TraceReader().read(json, path); }

}  // namespace dimscope
