#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/cubic.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/tensor/typed.hpp"
#include "runtime/work/parallel.hpp"

namespace dimscope {
namespace {

enum class Interpolation : std::uint8_t { bilinear, nearest, bicubic };
enum class Padding : std::uint8_t { zeros, border, reflection };

/// The pixels along one dim that a sample reads. Those outside the image are left out.
template <class T>
struct Neighbours {
  std::array<std::int64_t, 4> indices{};
  std::array<T, 4> weights{};
  int count = 0;
};

/// Sampling along one dim of the image.
template <class T>
struct Sampler {
  Interpolation interpolation;
  Padding padding;
  bool align_corners;
  T size;

  [[nodiscard]] T reflected(T position) const {
    const T low = align_corners ? 0 : T{-0.5};
    const T span = align_corners ? size - 1 : size;
    if (span == 0) return 0;
    const T phase = std::fmod(std::abs(position - low), 2 * span);
    return low + (phase < span ? phase : 2 * span - phase);
  }

  [[nodiscard]] T brought_inside(T position) const {
    if (padding == Padding::zeros) return position;
    return std::clamp<T>(padding == Padding::reflection ? reflected(position) : position, 0, size - 1);
  }

  /// `coordinate` runs from -1 to 1 across the image.
  [[nodiscard]] Neighbours<T> at(T coordinate) const {
    const T position = align_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
    Neighbours<T> found;
    const auto add = [&](T pixel, T weight) {
      if (!(pixel >= 0 && pixel < size)) return;
      found.indices[found.count] = static_cast<std::int64_t>(pixel);
      found.weights[found.count++] = weight;
    };
    if (interpolation == Interpolation::bicubic) {
      for (int offset = -1; offset <= 2; ++offset) {
        const T pixel = std::floor(position) + static_cast<T>(offset);
        add(brought_inside(pixel), cubic_weight<T>(position - pixel, -0.75));
      }
      return found;
    }
    const T inside = brought_inside(position);
    const T below = std::floor(inside);
    if (interpolation == Interpolation::nearest) {
      add(std::nearbyint(inside), 1);
    } else {
      add(below, below + 1 - inside);
      add(below + 1, inside - below);
    }
    return found;
  }
};

template <class T>
Sampler<T> sampler_of(const Call& call, std::int64_t size) {
  return {static_cast<Interpolation>(call.integer("interpolation_mode")),
          static_cast<Padding>(call.integer("padding_mode")), call.boolean("align_corners"), static_cast<T>(size)};
}

template <class T>
T weighted_sum(const T* plane, std::int64_t width, const Neighbours<T>& rows, const Neighbours<T>& columns) {
  T sum = 0;
  for (int y = 0; y < rows.count; ++y) {
    for (int x = 0; x < columns.count; ++x) {
      sum += plane[rows.indices[y] * width + columns.indices[x]] * rows.weights[y] * columns.weights[x];
    }
  }
  return sum;
}

Shapes infer_grid_sampler(const Call& call) {
  const Tensor& input = call.tensor("input");
  const Tensor& grid = call.tensor("grid");
  require(input.rank() == 4 && grid.rank() == 4, "input and grid have ranks {} and {}, not 4", input.rank(),
          grid.rank());
  require(grid.sizes[3] == 2 && grid.sizes[0] == input.sizes[0], "grid does not hold pairs for each image of input");
  require(input.sizes[2] > 0 && input.sizes[3] > 0, "input has no pixels");
  for (const char* mode : {"interpolation_mode", "padding_mode"}) {
    require(call.integer(mode) >= 0 && call.integer(mode) <= 2, "{} is {}, not 0, 1 or 2", mode, call.integer(mode));
  }
  return {{input.dtype, {input.sizes[0], input.sizes[1], grid.sizes[1], grid.sizes[2]}}};
}

void run_grid_sampler(const Call& call) {
  const Tensor& input = call.tensor("input");
  const std::int64_t channels = input.sizes[1];
  const std::int64_t height = input.sizes[2];
  const std::int64_t width = input.sizes[3];
  const std::int64_t samples = call.out().size(2) * call.out().size(3);
  // float would not count the pixels of a longer dim exactly.
  visit_floating(std::max(height, width) > (1 << 24) ? DType::float64 : input.dtype, [&]<class T>() {
    const Values<T> in(input);
    const Values<T> grid(call.tensor("grid"));
    const Results<T> out(call.out());
    const Sampler<T> across = sampler_of<T>(call, width);
    const Sampler<T> down = sampler_of<T>(call, height);
    parallel_for(grid.size() / 2, grain_for(16 * channels), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const Neighbours<T> columns = across.at(grid[2 * i]);
        const Neighbours<T> rows = down.at(grid[2 * i + 1]);
        const std::int64_t first_plane = i / samples * channels;
        for (std::int64_t plane = first_plane; plane < first_plane + channels; ++plane) {
          out[plane * samples + i % samples] = weighted_sum(&in[plane * height * width], width, rows, columns);
        }
      }
    });
    out.store();
  });
}

}  // namespace

Kernels grid_sampling_kernels() {
  return {{.name = "aten::grid_sampler_2d.out",
           .infer = infer_grid_sampler,
           .run = run_grid_sampler,
           .guards = {default_dim_order({"input"}), same_dtype({"input", "grid", "out"}),
                      dtype_in({"input"}, dtypes::realhbf16)}}};
}

}  // namespace dimscope
