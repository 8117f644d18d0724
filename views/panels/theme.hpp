#pragma once

#include <imgui.h>

#include "model/finding.hpp"
#include "model/tensor/dim_order.hpp"

namespace dimscope {

/// Hues follow Okabe and Ito, which stay apart under the common colour blindnesses. Every one but the surfaces is
/// readable as text on `panel`. Colour never carries a meaning alone: a symbol or a word stands beside it.
struct Palette {
  ImU32 window;  ///< Behind the panels, and behind a graph.
  ImU32 panel;
  ImU32 raised;  ///< Cards, buttons and fields.
  ImU32 border;
  ImU32 text;
  ImU32 muted;
  ImU32 accent;  ///< Selection and links.
  ImU32 error;
  ImU32 warning;
  ImU32 good;
  ImU32 changed;
  ImU32 contiguous;
  ImU32 channels_last;
  ImU32 other_order;
};

const Palette& palette(bool dark);
/// The palette that `apply_theme` last gave the current ImGui context.
const Palette& palette();

/// Adds our fonts to the current context. Call it once, before the first frame.
void load_fonts();
void apply_theme(bool dark, float scale);

ImFont* bold_font();
ImFont* mono_font();

ImU32 colour_of(Severity severity);
ImU32 colour_of(Verdict verdict);
ImU32 colour_of_order(DimsView order);
const char* symbol_of(Severity severity);
const char* symbol_of(Verdict verdict);

ImU32 with_alpha(ImU32 colour, float alpha);
ImU32 blend(ImU32 from, ImU32 to, float share);
/// From dark blue at 0 to yellow at 1, rising steadily in lightness.
ImU32 heat_colour(float share);
/// Black or white, whichever is readable on `background`.
ImU32 ink_on(ImU32 background);

}  // namespace dimscope
