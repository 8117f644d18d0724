#include <doctest/doctest.h>

#include <algorithm>
#include <limits>

#include "model/base/text.hpp"
#include "tests/cpp/window/driver.hpp"

namespace dimscope {
namespace {

Array array_of(const Dims& sizes, const std::vector<float>& values) {
  return make_array(DType::float32, sizes, contiguous_order(sizes.size()),
                    Bytes::copy_of(std::as_bytes(std::span(values))));
}

TEST_CASE("statistics leave out what is not finite") {
  const std::vector<double> values{1, 3, std::numeric_limits<double>::quiet_NaN(),
                                   std::numeric_limits<double>::infinity()};
  const Statistics statistics = statistics_of(values);
  CHECK(statistics.mean == 2);
  CHECK(statistics.deviation == 1);
  CHECK(statistics.nans == 1);
  CHECK(statistics.infinities == 1);
  CHECK(statistics.histogram.front() == 1);
  CHECK(statistics.histogram.back() == 1);
}

TEST_CASE("a plane in memory order walks consecutive bytes") {
  const Dims sizes{2, 3, 4, 5};
  const DimOrder order{0, 2, 3, 1};
  const Plane plane(sizes, order, Dims{1, 0, 2, 0});
  CHECK(plane.rows == 5);
  CHECK(plane.columns == 3);
  for (std::int64_t cell = 0; cell < 15; ++cell) {
    const Dims index = index_at(sizes, contiguous_order(4), plane.offset(cell / 3, cell % 3));
    CHECK(position_of(sizes, order, index) == 60 + 30 + cell);
  }
}

TEST_CASE("one wrong element in a million shows in a heat map of any size") {
  const Dims sizes{1000, 1000};
  constexpr std::int64_t wrong = 503'007;
  std::vector<float> values(1'000'000, 1);
  const Array reference = array_of(sizes, values);
  for (const float value : {2.0F, std::numeric_limits<float>::quiet_NaN()}) {
    CAPTURE(value);
    values[wrong] = value;
    const auto view = std::make_shared<TensorView>(view_result("x", {array_of(sizes, values), reference}));
    CHECK(view->worst == Dims{503, 7});
    for (const TensorPicture& picture : make_pictures(view, {TensorMode::heat_map}).panes) {
      for (const std::int64_t side : {1000, 17, 1}) {
        CHECK(std::ranges::count(picture.shrunk(side, side).cells, wrong, &TensorPicture::Cell::offset) == 1);
      }
    }
  }
}

TEST_CASE("a tensor is drawn in every mode and both orders") {
  Ui ui;
  ui.open(recorded("flip_channels_last.et1.6.0"));
  ui.run("view.tensor");
  for (int order = 0; order < 2; ++order) {
    for (const auto& [mode, drawn] :
         {std::pair{"grid", "grid"}, {"heat_map", "picture"}, {"image", "picture"}, {"layout", "layouts"}}) {
      ui.click(std::string("button.tensor.") + mode);
      ui.hover(std::string("tensor.") + drawn);
    }
    ui.click("button.tensor.memory_order");
  }
}

TEST_CASE("the grid opens on the worst element, and goes to one that is clicked in a picture") {
  Ui ui;
  ui.open(recorded("vit_channels_last.et1.6.0"));
  ui.run("run.run");
  ui.run("view.tensor");
  REQUIRE(ui.state().tensor->worst);
  const std::string worst = "element." + format_sizes(*ui.state().tensor->worst);
  CHECK(ui.shows(worst));

  ui.run("tensor.heat_map");
  ui.click("tensor.picture");
  CHECK(ui.state().tensor_look.element != ui.state().tensor->worst);
  CHECK(ui.shows("element." + format_sizes(ui.state().tensor_look.element)));
  ui.press("W");
  CHECK(ui.shows(worst));
}

TEST_CASE("the first reader of a view with the wrong layout is wrong, and those after it are affected") {
  App app;
  app.open(recorded("vit_channels_last.et1.6.0"));
  app.run("run.run");
  const std::size_t reader = *app.state().current_finding()->instruction;
  const auto& records = app.state().run->records;
  CHECK(records[reader].status == InstructionStatus::wrong);
  CHECK(std::ranges::count(records, InstructionStatus::wrong, &InstructionRecord::status) == 1);
  CHECK(records.back().status == InstructionStatus::affected);
  CHECK(app.state().selected_instruction() == reader);
}

}  // namespace
}  // namespace dimscope
