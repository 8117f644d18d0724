#pragma once

#include <vector>

namespace dimscope {

inline constexpr int icon_size = 64;

/// RGBA rows. The picture is that of assets/icon.svg: three channels stored one after another, and interleaved.
std::vector<unsigned char> icon_pixels();

}  // namespace dimscope
