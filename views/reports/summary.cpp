#include "views/reports/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "model/base/text.hpp"
#include "model/formats/json.hpp"
#include "model/methods.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/contract/registration.hpp"
#include "runtime/run.hpp"
#include "runtime/tensor/refusal.hpp"
#include "views/facts/device_times.hpp"
#include "views/facts/ports.hpp"
#include "views/reports/costs_json.hpp"
#include "views/reports/device_summary.hpp"
#include "views/reports/overview_tables.hpp"

namespace dimscope {
namespace {

constexpr std::int64_t most_values_shown = 64;
constexpr std::size_t most_rows = 12;

Json value_json(const Method& method, ValueIndex index) {
  const TensorValue* tensor = method.tensor(index);
  if (tensor == nullptr) return {{"type", kind_of(method.values[index])}};
  return {{"type", "Tensor"},
          {"dtype", name_of(tensor->dtype)},
          {"sizes", tensor->sizes},
          {"dim_order", tensor->dim_order},
          {"dynamic", tensor->dynamism != Dynamism::fixed}};
}

Json ports_json(const Method& method, const std::vector<Port>& ports) {
  Json values = Json::array();
  for (const Port& port : ports) {
    values.push_back(value_json(method, port.value));
    values.back()["name"] = port.name;
    if (!port.mutated_input.empty()) values.back()["mutated_input"] = port.mutated_input;
  }
  return values;
}

/// A small constant's numbers: one number for a scalar, else a flat list. Null if it is large or not real.
Json numbers_json(const Array& array) {
  const std::int64_t count = element_count(array.sizes);
  const bool is_real = is_floating(array.dtype) || is_integer(array.dtype) || array.dtype == DType::boolean;
  if (count > most_values_shown || !is_real) return {};
  const Tensor flat = contiguous(to_tensor(array), is_floating(array.dtype) ? DType::float64 : DType::int64);
  Json numbers = Json::array();
  for (std::int64_t i = 0; i < count; ++i) {
    if (is_floating(array.dtype)) {
      numbers.push_back(flat.as<double>()[i]);
    } else {
      const std::int64_t number = flat.as<std::int64_t>()[i];
      numbers.push_back(array.dtype == DType::boolean ? Json(number != 0) : Json(number));
    }
  }
  return array.sizes.empty() ? numbers[0] : numbers;
}

std::string_view operator_status(const std::string& name, const Target& target) {
  if (is_builtin_namespace(name) && !is_registered(name, target)) return "missing";
  return find_kernel(name) != nullptr ? "checked" : "unchecked";
}

std::string_view delegate_status(const Program& program, const Delegate& delegate, Release release) {
  try {
    load_delegate(program, delegate, release);
  } catch (const Refusal& refusal) {
    if (refusal.kind == Refusal::Kind::unknown) return "unchecked";
  }
  return "checked";
}

Json operators_json(const Method& method, const Target& target) {
  std::map<std::string, std::size_t> calls;
  for (const Instruction& instruction : method.instructions) {
    if (const auto* call = std::get_if<KernelCall>(&instruction)) ++calls[method.operators[call->op]];
  }
  Json operators = Json::array();
  for (const auto& [name, count] : calls) {
    operators.push_back({{"name", name}, {"calls", count}, {"status", operator_status(name, target)}});
  }
  return operators;
}

Json delegates_json(const Program& program, const Method& method, Release release) {
  Json delegates = Json::array();
  for (const Delegate& delegate : method.delegates) {
    delegates.push_back({{"backend", delegate.backend},
                         {"bytes", delegate.blob.transform([](const Bytes& blob) { return blob.size(); })},
                         {"status", delegate_status(program, delegate, release)}});
  }
  return delegates;
}

Json memory_json(const Subject& subject) {
  const Method& method = *subject.method;
  std::set<std::pair<std::uint32_t, std::string>> seen;
  std::uint64_t constant_bytes = 0;
  for (const Value& value : method.values) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor == nullptr || !tensor->is_constant()) continue;
    const bool is_external = tensor->contents == Contents::external;
    if (seen.emplace(tensor->data_index, is_external ? tensor->name : "").second) constant_bytes += tensor->bytes();
  }
  const std::span sizes(method.arena_sizes);
  return {{"arenas", sizes.subspan(sizes.empty() ? 0 : 1)},
          {"constant_bytes", constant_bytes},
          {"peaks", peaks_json(subject)}};
}

Json method_json(const Subject& subject, const Target& target) {
  const Program& program = *subject.document->program;
  const Method& method = *subject.method;
  Json json = {{"name", method.name},
               {"instructions", method.instructions.size()},
               {"nodes", nullptr},
               {"inputs", ports_json(method, inputs_of(subject))},
               {"outputs", ports_json(method, outputs_of(subject))},
               {"operators", operators_json(method, target)},
               {"delegates", delegates_json(program, method, target.release)},
               {"memory", memory_json(subject)},
               {"not_delegated", not_delegated_json(subject)},
               {"time", time_json(subject)},
               {"values", nullptr}};
  for (const Array& output : constant_outputs(program, method).value_or(std::vector<Array>())) {
    json["values"].push_back(numbers_json(output));
  }
  return json;
}

/// Adds the size of each method's last graph, and the methods that were never emitted.
void add_node_counts(const Trace& trace, Json& methods) {
  for (const LaneId lane : trace.lane_ids()) {
    if (trace.lanes[lane].kind != LaneKind::method) continue;
    const std::vector<Link> history = trace.history(lane);
    if (history.empty()) continue;
    const std::string& name = trace.lanes[lane].method;
    auto method =
        std::find_if(methods.begin(), methods.end(), [&](const Json& other) { return other["name"] == name; });
    if (method == methods.end()) method = methods.insert(method, Json{{"name", name}, {"instructions", nullptr}});
    (*method)["nodes"] = history.back().after->size();
  }
}

Json passes_json(const Trace& trace) {
  Json passes = Json::array();
  for (const Step& step : trace.steps) {
    const std::size_t depth = step.parent ? passes[*step.parent]["depth"].get<std::size_t>() + 1 : 0;
    passes.push_back({{"name", step.name},
                      {"changed", step.changed},
                      {"kind", name_of(step.kind)},
                      {"depth", depth},
                      {"lane", trace.lanes[step.lane].name},
                      {"nodes", step.after->size()},
                      {"seconds", step.seconds},
                      {"failure", step.failure}});
  }
  return passes;
}

/// The program's methods; or if there is none, the trace's.
std::vector<Subject> subjects_of(const SummaryRequest& request) {
  const Document& document = *request.document;
  const std::vector<std::string> names =
      document.program ? method_names(*document.program) : method_names(*document.trace);
  const std::string timed = request.etdump.empty() ? "" : pick_method(names, request.timed_method);
  std::vector<Subject> subjects;
  for (const std::string& name : names) {
    subjects.emplace_back(request.document, name);
    if (!request.etdump.empty() && name == timed) add_device_times(subjects.back(), request.etdump);
  }
  return subjects;
}

Json summarise(const SummaryRequest& request, const std::vector<Subject>& subjects) {
  const Document& document = *request.document;
  const Target& target = request.target;
  Json json = {{"file", document.path.string()}, {"format", name_of(document.format)},
               {"bytes", document.file_size},    {"executorch", to_string(target.release)},
               {"methods", Json::array()},       {"passes", nullptr},
               {"notes", Json::array()},         {"findings", Json::array()}};
  for (const Subject& subject : subjects) {
    if (subject.method != nullptr) {
      json["methods"].push_back(method_json(subject, target));
    } else {
      json["methods"].push_back({{"name", subject.method_name},
                                 {"instructions", nullptr},
                                 {"nodes", 0},
                                 {"not_delegated", not_delegated_json(subject)}});
    }
  }
  if (document.trace) {
    add_node_counts(*document.trace, json["methods"]);
    json["passes"] = passes_json(*document.trace);
    json["notes"] = document.trace->notes;
  }
  if (document.etdump) json["device"] = device_json(*document.etdump);
  return json;
}

std::string text_of(const Json& string) { return printable(string.get_ref<const std::string&>()); }

std::string value_text(const Json& value) {
  if (value["type"] != "Tensor") return text_of(value["type"]);
  return fmt::format("{} {}{} {}", text_of(value["dtype"]), value["dynamic"].get<bool>() ? "up to " : "",
                     format_sizes(as_integers(value["sizes"])), describe_order(as_integers(value["dim_order"])));
}

std::string port_remark(const Json& port, const std::string& place) {
  if (const Json* input = find_member(port, "mutated_input")) return "  <- only the mutated input " + text_of(*input);
  return port["name"] == place ? "" : "  " + text_of(port["name"]);
}

std::string status_text(const Json& item) {
  return item["status"] == "checked" ? "" : "  <- " + text_of(item["status"]);
}

std::string delegates_text(const Json& method) {
  std::map<std::string, std::size_t> counts;
  for (const Json& delegate : items_of(method, "delegates")) {
    ++counts[text_of(delegate["backend"]) + status_text(delegate)];
  }
  std::string text;
  for (const auto& [label, count] : counts) text += fmt::format("  {:>6} x  delegate {}\n", count, label);
  return text;
}

std::string memory_text(const Json& memory) {
  const auto arenas = memory["arenas"].get<std::vector<std::uint64_t>>();
  return fmt::format("  memory    {} planned in {}\n", format_bytes(std::reduce(arenas.begin(), arenas.end())),
                     counted(arenas.size(), "arena"));
}

std::string method_text(const Json& method) {
  const std::string name = text_of(method["name"]);
  if (const Json* values = find_member(method, "values")) {
    return fmt::format("method {} = {}\n", name, dump_json(values->size() == 1 ? values->front() : *values));
  }
  const Json* instructions = find_member(method, "instructions");
  if (instructions == nullptr) {
    return fmt::format("method {}: {}\n", name, counted(as_integer(method["nodes"]), "node"));
  }

  std::string text = fmt::format("method {}: {}\n", name, counted(as_integer(*instructions), "instruction"));
  for (const std::string side : {"input", "output"}) {
    std::size_t index = 0;
    for (const Json& value : method[side + "s"]) {
      const std::string place = side + std::to_string(index++);
      text += fmt::format("  {:9} {}{}\n", place, value_text(value), port_remark(value, place));
    }
  }
  text += memory_text(method["memory"]);
  for (const Json& op : method["operators"]) {
    text += fmt::format("  {:>6} x  {}{}\n", as_integer(op["calls"]), text_of(op["name"]), status_text(op));
  }
  return text + delegates_text(method);
}

std::string passes_text(const Json& passes) {
  std::string text;
  std::size_t idle = 0;
  for (const Json& pass : passes) {
    const Json* failure = find_member(pass, "failure");
    if (pass["changed"] == false && pass["kind"] == "pass" && failure == nullptr) {
      ++idle;
      continue;
    }
    const std::string name =
        std::string(2 * std::min<std::int64_t>(as_integer(pass["depth"]), 20), ' ') + text_of(pass["name"]);
    text += fmt::format("  {:56} {}{}\n", name, counted(as_integer(pass["nodes"]), "node"),
                        failure != nullptr ? "  <- " + text_of(*failure) : "");
  }
  return fmt::format("{}, without the {} that changed nothing:\n{}", counted(passes.size(), "pass", "passes"), idle,
                     text);
}

}  // namespace

std::string summary_json(const SummaryRequest& request) {
  Json summary = summarise(request, subjects_of(request));
  summary["weights"] = weights_json(weights_of(*request.document));
  return dump_json(summary, 1) + "\n";
}

std::string summary_text(const SummaryRequest& request) {
  const Document& document = *request.document;
  const std::vector<Subject> subjects = subjects_of(request);
  const Json summary = summarise(request, subjects);
  std::string text =
      fmt::format("{}: {}, {}, for ExecuTorch {}\n", text_of(summary["file"]), text_of(summary["format"]),
                  format_bytes(document.file_size), text_of(summary["executorch"]));
  if (document.etdump) return text + device_text(*document.etdump);
  for (std::size_t index = 0; index < summary["methods"].size(); ++index) {
    const Json& method = summary["methods"][index];
    text += method_text(method);
    if (index >= subjects.size() || find_member(method, "values") != nullptr) continue;
    for (const page::Table& table : cost_tables(subjects[index])) text += to_text(table, most_rows);
  }
  if (const std::vector<Weight> weights = weights_of(document); !weights.empty()) {
    text += to_text(weights_table(weights, nullptr), most_rows);
  }
  if (const Json* passes = find_member(summary, "passes")) text += passes_text(*passes);
  for (const Json& note : summary["notes"]) text += fmt::format("note: {}\n", text_of(note));
  return text;
}

}  // namespace dimscope
