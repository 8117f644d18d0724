#include "model/graph/schema.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "model/base/text.hpp"

namespace dimscope {
namespace embedded {
/// One line an operator, written by tests/recorders/record_schemas.py:
///   aten::add.Tensor | Tensor self; Tensor other; Scalar alpha=1 | Tensor | aten::add.out |
/// holds the name, the parameters, the returns, the out variant and the functional form.
std::string_view operator_schemas();
}  // namespace embedded

namespace {

Argument parse_default(std::string_view text, std::string_view type) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return {text == "True"};
  if (text.starts_with('\'')) return {std::string(text.substr(1, text.size() - 2))};
  if (text.starts_with('[')) {
    Argument::List items;
    for (const std::string_view item : split(text.substr(1, text.size() - 2), ',')) {
      items.push_back(parse_default(item, {}));
    }
    return {std::move(items)};
  }
  if (text.find_first_of(".en") != std::string_view::npos) return {std::stod(std::string(text))};
  const std::int64_t number = std::stoll(std::string(text));
  if (type.starts_with("ScalarType")) return {static_cast<DType>(number)};
  if (type.starts_with("MemoryFormat")) return {static_cast<MemoryFormat>(number)};
  return {number};
}

/// "[out|inout] TYPE NAME[=DEFAULT]".
Parameter parse_parameter(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::vector<std::string_view> words = split(text.substr(0, equals), ' ');
  Parameter parameter{.name = std::string(words.back()),
                      .type = std::string(words[words.size() - 2]),
                      .is_written = words.size() == 3,
                      .is_out = words.size() == 3 && words[0] == "out"};
  if (equals != std::string_view::npos) {
    parameter.default_value = parse_default(text.substr(equals + 1), parameter.type);
  }
  return parameter;
}

Schema parse_schema(std::string_view line) {
  const std::vector<std::string_view> fields = split(line, '|');
  Schema schema{
      .name = std::string(fields[0]), .out_variant = std::string(fields[3]), .functional = std::string(fields[4])};
  for (const std::string_view parameter : split(fields[1], ';')) {
    schema.parameters.push_back(parse_parameter(parameter));
  }
  for (const std::string_view type : split(fields[2], ';')) schema.returns.emplace_back(type);
  return schema;
}

/// Parses each line when it is first asked for, so that start-up does not pay for the whole table.
class SchemaTable {
 public:
  SchemaTable() {
    for (const std::string_view line : split(embedded::operator_schemas(), '\n')) {
      if (!line.empty() && !line.starts_with('#')) entries_[line.substr(0, line.find(' '))].line = line;
    }
  }

  const Schema* find(std::string_view name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    Entry& entry = found->second;
    std::call_once(entry.parsed, [&] { entry.schema = parse_schema(entry.line); });
    return &entry.schema;
  }

 private:
  struct Entry {
    std::string_view line;
    std::once_flag parsed;
    Schema schema;
  };
  std::unordered_map<std::string_view, Entry> entries_;
};

}  // namespace

std::optional<std::size_t> Schema::index_of(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

const Schema* find_schema(std::string_view name) {
  static SchemaTable table;
  return table.find(name);
}

std::vector<Argument> bind_arguments(const Node& node, const Schema& schema) {
  std::vector<Argument> bound;
  bound.reserve(schema.parameters.size());
  for (const Parameter& parameter : schema.parameters) {
    const std::size_t position = bound.size();
    const Argument* given = node.arg(parameter.name);
    if (given == nullptr && position < node.args.size() && node.args[position].name.empty()) {
      given = &node.args[position].value;
    }
    bound.push_back(given != nullptr ? *given : parameter.default_value.value_or(Argument{}));
  }
  return bound;
}

}  // namespace dimscope
