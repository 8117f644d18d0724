#include "model/formats/graph_json_values.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"
#include "model/program/validate.hpp"

namespace dimscope {
namespace {

/// Consumes one term of a constructor expression from the front of `rest`.
std::string take_term(std::string_view& rest, std::size_t depth) {
  limits::json_depth.enforce(depth);
  const std::size_t end = std::min(rest.find_first_of("(),"), rest.size());
  std::string head(trimmed(rest.substr(0, end)));
  std::erase(head, '\'');
  rest.remove_prefix(end);
  if (!rest.starts_with('(')) return head;

  std::vector<std::string> operands;
  while (!rest.empty() && !rest.starts_with(')')) {
    rest.remove_prefix(1);
    operands.push_back(take_term(rest, depth + 1));
  }
  if (!rest.empty()) rest.remove_prefix(1);
  if (head == "Symbol" || head == "Integer") return operands.front();
  if (head == "Mul") return fmt::format("{}", fmt::join(operands, "*"));
  if (head == "Add") return fmt::format(fmt::runtime(depth == 0 ? "{}" : "({})"), fmt::join(operands, " + "));
  return fmt::format("{}({})", head, fmt::join(operands, ", "));
}

struct Extent {
  std::int64_t example = 0;
  std::string expression;  ///< Empty if static.
};

Extent read_extent(const Json& json) {
  const auto [tag, value] = open_union(json);
  if (tag == "as_int") return {.example = as_integer(value)};
  const Json* hint = find_member(value, "hint");
  // A size that depends on data has no example. 1 keeps its strides in order.
  return {.example = hint != nullptr ? as_integer(open_union(*hint).second) : 1,
          .expression = readable_expression(member(value, "expr_str").get<std::string>())};
}

/// Reads Python's traceback text: `File "export.py", line 14, in forward`, then the code.
std::vector<SourceLine> read_frames(std::string_view stack_trace) {
  constexpr std::string_view file_mark = "File \"";
  constexpr std::string_view line_mark = "\", line ";
  constexpr std::string_view function_mark = ", in ";
  std::vector<SourceLine> frames;
  for (const std::string_view text : split(stack_trace, '\n')) {
    const std::size_t file_end = text.find(line_mark, file_mark.size());
    if (!text.starts_with(file_mark) || file_end == std::string_view::npos) {
      if (!frames.empty() && frames.back().code.empty()) frames.back().code = text;
      continue;
    }
    SourceLine& frame = frames.emplace_back();
    frame.file = text.substr(file_mark.size(), file_end - file_mark.size());
    const std::string_view rest = text.substr(file_end + line_mark.size());
    std::from_chars(std::to_address(rest.begin()), std::to_address(rest.end()), frame.line);
    if (const std::size_t at = rest.find(function_mark); at != std::string_view::npos) {
      frame.function = rest.substr(at + function_mark.size());
    }
  }
  // FX's generated code has no file that a user could open.
  std::erase_if(frames, [](const SourceLine& frame) { return frame.file.starts_with("<eval_with_key>"); });
  return frames;
}

/// The path in the last of the stack's entries, each of which is "key,path,class".
std::string innermost_module(std::string_view stack) {
  const std::string_view entry = stack.substr(stack.rfind(';') + 1);
  const std::size_t first = entry.find(',');
  const std::size_t last = entry.rfind(',');
  return first == last ? "" : std::string(entry.substr(first + 1, last - first - 1));
}

}  // namespace

GraphWriter writer_of(const Json& exported_program) {
  const Json& version = member(exported_program, "schema_version");
  // Both bump the major number only for a change that breaks readers.
  const std::int64_t major = as_integer(version.is_object() ? member(version, "major") : version);
  if (major == 8) return GraphWriter::torch;
  if (major == 5) return GraphWriter::executorch;
  const std::int64_t minor = version.is_object() ? as_integer(member(version, "minor")) : 0;
  fail("exported graph schema version {}.{} is not one that we read (torch's 8.x, ExecuTorch's 5.x)", major, minor);
}

std::pair<std::string_view, const Json&> open_union(const Json& json) {
  if (!json.is_object() || json.size() != 1) fail("expected an object with one key");
  return {json.begin().key(), json.begin().value()};
}

DType read_scalar_type(const Json& number, GraphWriter writer) {
  using enum DType;
  constexpr std::array shared{uint8,   int8,      int16,     int32,      int64,   float16, float32,
                              float64, complex32, complex64, complex128, boolean, bfloat16};
  static const std::map<std::int64_t, DType> of_torch{{28, uint16},          {29, float8_e4m3fn},   {30, float8_e5m2},
                                                      {31, float8_e4m3fnuz}, {32, float8_e5m2fnuz}, {34, uint32},
                                                      {35, uint64}};
  static const std::map<std::int64_t, DType> of_executorch{{14, uint16}, {15, float8_e5m2}, {16, float8_e4m3fn}};
  const std::int64_t code = as_integer(number);
  if (code >= 1 && code <= std::ssize(shared)) return shared[static_cast<std::size_t>(code - 1)];
  const auto& others = writer == GraphWriter::torch ? of_torch : of_executorch;
  if (!others.contains(code)) fail("dtype {} is not one that we know", code);
  return others.at(code);
}

MemoryFormat read_memory_format(const Json& number) {
  using enum MemoryFormat;
  constexpr std::array formats{contiguous, channels_last, channels_last_3d, preserve};
  const std::int64_t code = as_integer(number);
  if (code < 1 || code > std::ssize(formats)) fail("memory format {} is not one that we know", code);
  return formats[static_cast<std::size_t>(code - 1)];
}

TensorVal read_tensor_meta(const Json& meta, GraphWriter writer, Release release) {
  Dims sizes;
  Dims strides;
  std::vector<std::string> expressions;
  for (const Json& size : items_of(meta, "sizes")) {
    Extent extent = read_extent(size);
    sizes.push_back(extent.example);
    expressions.push_back(std::move(extent.expression));
  }
  for (const Json& stride : items_of(meta, "strides")) strides.push_back(read_extent(stride).example);
  validate_strides(sizes, strides);

  TensorVal val = make_val(read_scalar_type(member(meta, "dtype"), writer), sizes, strides, release);
  if (const Json* offset = find_member(meta, "storage_offset")) {
    val.storage_offset = offset->is_object() ? read_extent(*offset).example : as_integer(*offset);
    limits::tensor_elements.enforce(static_cast<std::uint64_t>(val.storage_offset));
  }
  if (!std::ranges::all_of(expressions, &std::string::empty)) val.symbolic_sizes = std::move(expressions);
  return val;
}

std::string readable_expression(std::string_view expression) { return take_term(expression, 0); }

void read_target(std::string_view name, Node& node) {
  constexpr std::array<std::pair<std::string_view, Dialect>, 3> prefixes{
      {{"torch.ops.", Dialect::aten},
       {"executorch.exir.dialects.edge.ops.", Dialect::edge},
       {"executorch.exir.dialects.backend.ops.", Dialect::backend}}};
  node.target = name;
  if (name.ends_with(targets::delegate)) {
    node.target = targets::delegate;
    return;
  }
  for (const auto& [prefix, dialect] : prefixes) {
    const std::size_t dot = name.find('.', prefix.size());
    if (!name.starts_with(prefix) || dot == std::string_view::npos) continue;
    const std::string_view library = name.substr(prefix.size(), dot - prefix.size());
    std::string_view op = name.substr(dot + 1);
    if (op.ends_with(".default")) op.remove_suffix(std::string_view(".default").size());
    node.target = fmt::format("{}::{}", library, op);
    node.dialect = library == "higher_order" ? Dialect::none : dialect;
  }
}

void read_node_metadata(const Json& metadata, Node& node) {
  if (const Json* trace = find_member(metadata, "stack_trace")) {
    node.source = users_frame(read_frames(trace->get_ref<const std::string&>()));
  }
  if (const Json* stack = find_member(metadata, "nn_module_stack")) {
    node.module = innermost_module(stack->get_ref<const std::string&>());
  }
  if (const Json* handle = find_member(metadata, "debug_handle")) {
    node.extras["debug_handle"] = handle->get<std::string>();
  }
}

}  // namespace dimscope
