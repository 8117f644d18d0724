#include "app/window/desktop/icon.hpp"

#include <array>

namespace dimscope {

std::vector<unsigned char> icon_pixels() {
  using Pixel = std::array<unsigned char, 4>;
  constexpr Pixel ground{0x1d, 0x21, 0x28, 0xff};
  constexpr std::array<Pixel, 3> channels{
      {{0x62, 0xb4, 0xf0, 0xff}, {0x3f, 0xcf, 0xa2, 0xff}, {0xff, 0x7f, 0x50, 0xff}}};
  constexpr int margin = 8;
  constexpr int band = 21;
  std::vector<unsigned char> pixels;
  for (int y = 0; y < icon_size; ++y) {
    for (int x = 0; x < icon_size; ++x) {
      const bool is_inside = x >= margin && x < icon_size - margin;
      Pixel pixel = ground;
      if (is_inside && y >= margin && y < margin + band) pixel = channels[(x - margin) / 16];
      if (is_inside && y >= icon_size - margin - band && y < icon_size - margin) pixel = channels[(x - margin) / 8 % 3];
      pixels.insert(pixels.end(), pixel.begin(), pixel.end());
    }
  }
  return pixels;
}

}  // namespace dimscope
