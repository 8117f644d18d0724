#include <algorithm>

#include "model/base/text.hpp"
#include "views/panels/controls.hpp"

namespace dimscope {
namespace {

void fact(const char* name, const std::string& value) {
  muted(name);
  ImGui::SameLine(em(6.5F));
  elided(value);
}

void tensor_list(const Frame& frame, const char* title, const std::vector<ValueIndex>& values) {
  constexpr std::size_t most_listed = 32;
  heading(title);
  for (std::size_t index = 0; index < std::min(values.size(), most_listed); ++index) {
    const Value& value = frame.subject().method->values[values[index]];
    const auto* tensor = std::get_if<TensorValue>(&value);
    const auto font = Scoped::font(mono_font());
    const bool clicked = link(tensor != nullptr ? format_sizes(tensor->sizes) : std::string(kind_of(value)));
    if (const auto node = frame.subject().node_of_value(values[index]); node && clicked) frame.actions.select(*node);
    if (tensor == nullptr) continue;
    tooltip(name_of(tensor->dtype));
    same_line_if_fits(width_of(format_order(tensor->dim_order)));
    order_text(tensor->dim_order);
  }
  if (values.size() > most_listed) muted(fmt::format("and {} more", values.size() - most_listed));
}

void draw_outline(const Frame& frame) {
  const Method& method = *frame.subject().method;
  fact("File", format_bytes(frame.subject().document->file_size));
  fact("Instructions", std::to_string(method.instructions.size()));
  fact("Operators", std::to_string(method.operators.size()));
  fact("Delegates", std::to_string(method.delegates.size()));
  tensor_list(frame, "Inputs", method.inputs);
  tensor_list(frame, "Outputs", method.outputs);
  heading("Passes");
  wrapped("A program does not record its passes. To step through them, capture its compile:", palette().muted);
  const auto font = Scoped::font(mono_font(), 0.9F);
  constexpr const char* capture = "python -m dimscope export.py";
  if (link(capture)) frame.actions.push(action::Copy{capture});
  tooltip("Copy");
}

}  // namespace

void draw_overview(const Frame& frame) {
  if (require_program(frame)) draw_outline(frame);
}

}  // namespace dimscope
