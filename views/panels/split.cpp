#include "views/panels/split.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "views/panels/widgets.hpp"

namespace dimscope {

void divider(const Frame& frame, const char* name, ImVec2 corner, ImVec2 size, float per_share,
             const std::function<float&(Settings&)>& share_in) {
  const bool is_upright = size.y > size.x;
  ImGui::SetCursorScreenPos(corner);
  ImGui::InvisibleButton(name, {std::max(size.x, 1.0F), std::max(size.y, 1.0F)});
  landmark("splitter", name);
  if (!ImGui::IsItemHovered() && !ImGui::IsItemActive()) return;
  ImGui::SetMouseCursor(is_upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                            with_alpha(palette().accent, 0.6F));
  const float moved = is_upright ? ImGui::GetIO().MouseDelta.x : ImGui::GetIO().MouseDelta.y;
  if (!ImGui::IsItemActive() || moved == 0) return;
  frame.actions.edit([=](AppState& state) {
    float& share = share_in(state.settings);
    share = std::clamp(share + moved / per_share, Settings::least_share, Settings::most_share);
  });
}

void split(const Frame& frame, const char* name, Split way, float usual_share, const std::function<void()>& first,
           const std::function<void()>& second) {
  const auto stored = frame.state.settings.dividers.find(name);
  const float share = stored == frame.state.settings.dividers.end() ? usual_share : stored->second;
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const bool is_stacked = way == Split::stacked;
  const float whole = std::max(is_stacked ? room.y : room.x, 1.0F);
  const float gap = std::round(em(0.5F));
  const float length = std::floor(whole * std::clamp(share, Settings::least_share, Settings::most_share));
  const auto start = [&](float along) {
    return is_stacked ? ImVec2{corner.x, corner.y + along} : ImVec2{corner.x + along, corner.y};
  };
  const auto size = [&](float along) {
    const ImVec2 wanted = is_stacked ? ImVec2{room.x, along} : ImVec2{along, room.y};
    return ImVec2{std::max(wanted.x, 1.0F), std::max(wanted.y, 1.0F)};
  };
  const auto id = Scoped::id(name);
  if (ImGui::BeginChild("first", size(length))) first();
  ImGui::EndChild();
  divider(frame, name, start(length), size(gap), whole,
          [usual_share, key = std::string(name)](Settings& settings) -> float& {
            return settings.dividers.try_emplace(key, usual_share).first->second;
          });
  ImGui::SetCursorScreenPos(start(length + gap));
  if (ImGui::BeginChild("second", size(whole - length - gap))) second();
  ImGui::EndChild();
}

}  // namespace dimscope
