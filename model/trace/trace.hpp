#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/graph.hpp"
#include "model/program/program.hpp"
#include "model/tensor/array.hpp"
#include "model/trace/ids.hpp"
#include "model/trace/quantization.hpp"

namespace dimscope {

enum class LaneKind : std::uint8_t {
  method,     ///< A method of one compile, from its export to its emission.
  partition,  ///< The part of a method that a backend compiles, in the backend's own conventions.
  scratch,    ///< Any other graph that a pass ran passes on: a pattern, a branch on its own.
};

/// One graph that passes work on. A graph that is compiled twice has two lanes, each with its whole history.
struct Lane {
  std::string name;
  std::string method;
  std::optional<LaneId> parent;  ///< An earlier lane.
  LaneKind kind = LaneKind::method;
};

enum class StepKind : std::uint8_t {
  pass,
  stage,      ///< Holds passes and changes nothing itself: to_edge, transform, to_executorch.
  exporter,   ///< torch.export.export. `before` is empty, unless a graph was exported again.
  outside,    ///< A change made between the calls that capture knows.
  quantizer,  ///< prepare_pt2e, convert_pt2e and a quantizer's methods. These change values on purpose.
  partitioner,
  backend,     ///< A backend's preprocess, which opens a partition lane.
  emitter,     ///< Leaves the graph as it is. See Trace::emissions.
  serializer,  ///< All the calls of one node visitor, which writes a partition's nodes into its blob.
};

/// A serializer's work on one node.
struct Visit {
  NodeId node{};
  std::optional<std::size_t> written;  ///< How many operations the blob had by the end of it, if capture could tell.
};

/// What one backend compiled for another to compile further.
struct IntermediateBlob {
  std::string backend;
  Bytes bytes;
};

/// What PyTorch computed for the example inputs, both flattened. Scalars have rank 0; None and objects are absent.
struct Example {
  std::vector<std::optional<Array>> inputs;   ///< One for each user input.
  std::vector<std::optional<Array>> results;  ///< User outputs only. Empty if PyTorch could not run the model.
};

/// The sizes that a symbol of a dynamic dim may take, both ends included.
struct SizeRange {
  std::int64_t least = 0;
  std::optional<std::int64_t> most;
};

/// One call of a pass, or of a stage that holds passes.
struct Step {
  std::string name;
  std::optional<StepId> parent;  ///< An earlier step, perhaps of another lane.
  LaneId lane;
  SourceLine defined_at;
  GraphPtr before;  ///< Never null.
  GraphPtr after;   ///< Never null. If the pass raised, the graph as it stood.
  bool changed = false;
  /// The exception that began in this call, as "KeyError: 'val'". The callers that it passed through have none.
  std::optional<std::string> failure;
  double seconds = 0;

  StepKind kind = StepKind::pass;
  SourceLine failed_at;               ///< Where `failure` was raised.
  SourceLine called_at;               ///< The user's line that led there.
  std::optional<NodeId> failed_node;  ///< The node that was being worked on, if known.
  bool wrote_invalid_program =
      false;               ///< The emitter raised nothing, and `failure` says what is amiss with its program.
  bool recovered = false;  ///< `failure` was caught and the compile went on.
  /// For an exporter step, if the side file is there. A quantized model is exported twice, and so has two.
  std::shared_ptr<const Example> example;
  std::map<std::string, SizeRange> ranges;  ///< For an exporter step: by symbol.
  /// For an exporter step: by input, the dims that were asked to be dynamic and that it fixed.
  std::map<std::string, Dims> frozen;
  std::vector<Visit> visits;                       ///< For a serializer step.
  std::optional<IntermediateBlob> blob;            ///< For a backend step.
  std::shared_ptr<const Calibration> calibration;  ///< For the step that converts a model with observers.
  Exclusion exclusion = Exclusion::unknown;        ///< For a quantizer's own methods.
  /// Why a partitioner turned nodes down, in its own words. Absent if capture did not listen for that.
  std::optional<std::map<NodeId, std::string>> rejections;
};

/// What the installed runtime made of a method, on the example that it was last exported with.
struct Testimony {
  enum class Outcome : std::uint8_t { ran, failed_to_load, failed_to_run };

  Outcome outcome = Outcome::ran;
  std::vector<std::optional<Array>> results;
  std::string message;
  std::optional<int> error_code;  ///< Absent if the process died.
};

/// Which node of a lane's last graph, or of its subgraphs, the emitter was at when it made each part of a method.
struct EmittedMethod {
  std::string name;
  LaneId lane;
  StepId step;  ///< The emitter's.
  std::vector<std::optional<NodeId>> node_of_instruction;
  std::vector<std::optional<NodeId>> node_of_value;  ///< A result's value belongs to its memory.alloc node.
  std::optional<Testimony> witness;
};

/// The program that one compile ended in.
struct Emission {
  std::shared_ptr<const Program> program;  ///< Never null. Without the side file it lacks weights and delegate blobs.
  std::vector<EmittedMethod> methods;
};

/// One link in the history of a lane: what `step` itself did, the calls inside it aside.
struct Link {
  StepId step;
  GraphPtr before;
  GraphPtr after;
};

/// A compile, captured or replayed.
struct Trace {
  Release release;
  bool replayed = false;
  std::vector<Lane> lanes;
  std::vector<Step> steps;  ///< In start order.
  NamedArrays constants;    ///< By Node::constant. Empty if the side file is absent.
  std::shared_ptr<const RecordedOperators> operators = std::make_shared<const RecordedOperators>();
  std::vector<FloatWeight> float_weights;

  std::vector<Emission> emissions;   ///< One for each compile that got that far. Document::program is the last.
  std::string script;                ///< What was run, if known.
  std::string script_path;           ///< As SourceLine::repository_path.
  std::vector<std::string> notes;    ///< What the trace lacks, and why.
  std::string stopped;               ///< Why a script or a replay ended early. Empty if it did not.
  std::vector<std::string> remarks;  ///< What replayed passes have to say, such as why a pattern was not fused.

  [[nodiscard]] auto step_ids() const { return first_ids<StepId>(steps.size()); }
  [[nodiscard]] auto lane_ids() const { return first_ids<LaneId>(lanes.size()); }

  /// The history of a lane as a chain, each link starting from the graph that the one before it left.
  /// A step with no calls inside it is one link, even if idle. Any other has a link for each stretch between its calls
  /// in which the graph changed, so the link that changed a node names the innermost call to blame.
  [[nodiscard]] std::vector<Link> history(LaneId lane) const;

  /// Where `method` of `program`, which is one of `emissions`, came from. Null if unknown.
  [[nodiscard]] const EmittedMethod* emitted(const Program& program, std::string_view method) const;

  /// The step called "NAME", or "NAME#2" for its second run. Fails, suggesting names, if there is none.
  [[nodiscard]] StepId step_named(std::string_view name) const;
  /// The inverse: "NAME" for a first run, else "NAME#2".
  [[nodiscard]] std::string label_of(StepId step) const;
};

/// Whether two snapshots differ in anything but the names of nodes: the meaning of Step::changed.
bool differ(const Graph& before, const Graph& after);

std::string_view name_of(LaneKind kind);
std::string_view name_of(StepKind kind);

}  // namespace dimscope
