#include "runtime/run.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <unordered_map>
#include <utility>

#include "runtime/interpreter/forecast.hpp"
#include "runtime/interpreter/machine.hpp"
#include "runtime/interpreter/output_checks.hpp"
#include "runtime/work/progress.hpp"

namespace dimscope {
namespace {

/// The latest writes, within a budget, and the step at which each slot was last written.
class History {
 public:
  explicit History(std::uint64_t budget) : budget_(budget) {}

  void record(std::uint64_t step, ValueIndex slot, const DatumPtr& datum) {
    writes_[slot] = {step, datum};
    const std::uint64_t size = byte_count(datum->faithful.dtype, datum->faithful.sizes);
    kept_.emplace_back(datum, datum->is_weight ? 1 : 1 + size * (datum->other_reference ? 2 : 1));
    for (bytes_ += kept_.back().second; bytes_ > budget_; kept_.pop_front()) bytes_ -= kept_.front().second;
  }

  [[nodiscard]] std::optional<std::uint64_t> step_of(ValueIndex slot) const {
    const auto found = writes_.find(slot);
    return found != writes_.end() ? std::optional(found->second.first) : std::nullopt;
  }
  /// Null once neither we nor the machine keep it.
  [[nodiscard]] DatumPtr datum_of(ValueIndex slot) const { return writes_.at(slot).second.lock(); }

 private:
  std::uint64_t budget_;
  std::uint64_t bytes_ = 0;
  std::deque<std::pair<DatumPtr, std::uint64_t>> kept_;
  std::unordered_map<ValueIndex, std::pair<std::uint64_t, std::weak_ptr<const Datum>>> writes_;
};

std::optional<Array> array_of(const Tensor& tensor) {
  return tensor.has_data() ? std::optional(to_array(tensor)) : std::nullopt;
}

/// Made-up inputs are as large as the program asks, and so earn it nothing.
std::uint64_t size_of(const Inputs& inputs) {
  std::uint64_t size = 0;
  for (const Inputs::Item& item : inputs.items) size += item.array.bytes.size();
  return inputs.are_invented ? 0 : size;
}

ValuePair pair_of(const DatumPtr& datum) {
  if (!datum) return {};
  ValuePair pair{.faithful = array_of(datum->faithful)};
  pair.reference = datum->other_reference ? array_of(*datum->other_reference) : pair.faithful;
  return pair;
}

}  // namespace

struct Run::Session {
  Session(const Program& program, const Method& method, const RunOptions& options)
      : options(options),
        loaded(program, method, options.target, true),
        machine(loaded, true),
        history(options.keep_bytes),
        records(method.instructions.size()),
        is_load_refused(machine.state.log.has_error()) {
    machine.state.measures_errors = options.measures_errors;
  }

  void start(const Inputs& inputs) {
    if (!machine.start(inputs)) return;
    forecast = forecast_of(loaded, sizes_of(loaded.method, inputs));
    budget = forecast.budget(size_of(loaded.program, loaded.method) + size_of(inputs));
    budget->enforce(forecast.cost);
    operations_done = 0;
    checkpoint = machine;
    state = State::paused;
    record_writes();
    finish_if_at_end();
  }

  void step() {
    const std::size_t position = machine.state.position;
    const auto began = std::chrono::steady_clock::now();
    InstructionRecord record = machine.step();
    record.seconds =
        records[position].seconds + std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    records[position] = record;
    ++steps;
    // The forecast cannot know how often a loop goes round.
    operations_done += forecast.operations[position];
    budget->enforce({.operations = operations_done});
    record_writes();

    if (record.status == InstructionStatus::refused) {
      has_been_refused = true;
      if (!options.past_refusals) {
        state = State::refused;
        refused_at = position;
        return;
      }
    }
    finish_if_at_end();
  }

  void record_writes() {
    for (const auto& [slot, datum] : machine.state.writes) history.record(steps, slot, datum);
  }

  void finish_if_at_end() {
    if (!machine.is_at_end()) return;
    state = State::finished;
    outputs = machine.collect_outputs();
    if (machine.state.control_taint != Taint::none) follow_reference_branches(*checkpoint, outputs);
    if (has_been_refused) return;
    trace_non_finite(*checkpoint, outputs, machine.state.log);
    compare_with_expected(outputs, expected_outputs, machine.state.log);
  }

  DatumPtr recompute(ValueIndex slot, std::uint64_t step, const RunProgress& progress) {
    Machine replay = *checkpoint;
    for (std::uint64_t done = 0; done < step; ++done) {
      if (progress && !progress(done, step)) return nullptr;
      replay.step();
    }
    const auto found = std::ranges::find(replay.state.writes, slot, &std::pair<ValueIndex, DatumPtr>::first);
    if (found == replay.state.writes.end()) return nullptr;
    history.record(step, slot, found->second);
    return found->second;
  }

  DatumPtr last_write(ValueIndex slot, const RunProgress& progress) {
    if (const auto step = history.step_of(slot)) {
      const DatumPtr kept = history.datum_of(slot);
      return kept ? kept : recompute(slot, *step, progress);
    }
    const TensorValue* tensor = machine.state.memory.declared(slot);
    if (tensor == nullptr) return nullptr;
    if (tensor->is_constant()) {
      FaultLog ignored;
      return machine.state.memory.read(slot, 0, ignored);
    }
    return loaded.flow.values[slot].is_state ? machine.state.memory.last_write(slot) : nullptr;
  }

  ValuePair value(ValueIndex index, const RunProgress& progress) {
    const Memory& memory = machine.state.memory;
    if (index < 0 || index >= std::ssize(loaded.method.values)) return {};
    if (memory.declared(index) == nullptr) return pair_of(machine.number_as_datum(index));

    const ValueIndex owner = history.step_of(index) ? index : loaded.flow.base_of(index);
    DatumPtr datum = last_write(owner, progress);
    if (datum && owner != index) {
      Tensor view;
      memory.describe(index, view);
      const bool fits = view.dtype == datum->faithful.dtype && view.numel() == datum->faithful.numel();
      datum = fits ? std::make_shared<const Datum>(viewed_as(*datum, view)) : nullptr;
    }
    ValuePair pair = pair_of(datum);
    const bool was_refused = datum && datum->writer != before_first_instruction &&
                             records[datum->writer].status == InstructionStatus::refused;
    if (was_refused) pair.faithful.reset();
    return pair;
  }

  const RunOptions options;
  Forecast forecast;
  std::optional<Budget> budget;
  double operations_done = 0;
  double share_of_step = 0;
  const LoadedMethod loaded;
  Machine machine;
  std::optional<Machine> checkpoint;  ///< As the call began.
  History history;
  std::vector<InstructionRecord> records;
  std::vector<Array> expected_outputs;
  std::vector<DatumPtr> outputs;
  std::uint64_t steps = 0;
  State state = State::idle;
  std::optional<std::size_t> refused_at;
  const bool is_load_refused;
  bool has_been_refused = false;
};

Run::Run(const Program& program, const Method& method, const RunOptions& options)
    : session_(std::make_unique<Session>(program, method, options)) {}

Run::Run(Run&&) noexcept = default;
Run& Run::operator=(Run&&) noexcept = default;
Run::~Run() = default;

void Run::start(const Inputs& inputs) {
  Session& session = *session_;
  session.history = History(session.options.keep_bytes);
  std::ranges::fill(session.records, InstructionRecord{});
  session.expected_outputs = inputs.expected_outputs;
  session.outputs.clear();
  session.steps = 0;
  session.refused_at.reset();
  session.has_been_refused = session.is_load_refused;
  session.state = State::refused;
  if (session.is_load_refused && !session.options.past_refusals) return;
  session.start(inputs);
}

void Run::step() {
  if (state() == State::paused) session_->step();
}

void Run::run_to(std::size_t instruction, const RunProgress& progress) {
  const ProgressListener within_step([&](double share) {
    session_->share_of_step = share;
    if (progress) progress(position(), session_->records.size());
  });
  while (state() == State::paused && position() != instruction) {
    session_->share_of_step = 0;
    if (progress && !progress(position(), session_->records.size())) return;
    step();
  }
}

void Run::finish(const RunProgress& progress) { run_to(session_->records.size(), progress); }

bool Run::can_go_on() const { return session_->refused_at.has_value(); }

void Run::go_on() {
  if (!can_go_on()) return;
  session_->refused_at.reset();
  session_->state = State::paused;
  session_->finish_if_at_end();
}

Run::State Run::state() const { return session_->state; }

std::size_t Run::position() const { return session_->refused_at.value_or(session_->machine.state.position); }

double Run::share_done() const {
  const Session& session = *session_;
  if (session.state != State::paused) return 1;
  const double done = session.operations_done + session.share_of_step * session.forecast.operations[position()];
  return std::min(done / std::max(session.forecast.cost.operations, 1.0), 1.0);
}

const std::vector<InstructionRecord>& Run::records() const { return session_->records; }

Prediction Run::prediction() const { return session_->machine.state.log.prediction(session_->loaded.method.name); }

std::vector<ValuePair> Run::outputs() const {
  std::vector<ValuePair> pairs;
  for (const DatumPtr& output : session_->outputs) {
    ValuePair& pair = pairs.emplace_back(pair_of(output));
    if (session_->has_been_refused) pair.faithful.reset();
  }
  return pairs;
}

ValuePair Run::value(ValueIndex index, const RunProgress& progress) { return session_->value(index, progress); }

std::optional<std::vector<Array>> constant_outputs(const Program& program, const Method& method) {
  const auto is_stored = [&](ValueIndex output) {
    return !method.tensor(output) || method.tensor(output)->is_constant();
  };
  if (!method.inputs.empty() || !method.instructions.empty() || !std::ranges::all_of(method.outputs, is_stored)) {
    return std::nullopt;
  }
  Run run(program, method, {});
  run.start({});
  if (run.state() != Run::State::finished) return std::nullopt;
  std::vector<Array> arrays;
  for (ValuePair& output : run.outputs()) {
    if (!output.faithful) return std::nullopt;
    arrays.push_back(std::move(*output.faithful));
  }
  return arrays;
}

}  // namespace dimscope
