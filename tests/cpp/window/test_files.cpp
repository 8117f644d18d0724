#include <doctest/doctest.h>

#include <algorithm>
#include <latch>
#include <limits>

#include "app/window/control/editor.hpp"
#include "model/error.hpp"
#include "model/platform.hpp"
#include "tests/cpp/window/driver.hpp"

namespace dimscope {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a file that cannot be read is named, and what was open stays") {
  const ScratchFolder folder;
  write_file_atomically(folder / "empty.pte", "");
  write_file_atomically(folder / "foreign.pte", "GIF89a, and then some");
  write_file_atomically(folder / "cut.pte", map_file(recorded("conv_clone.et1.1.0")).text().substr(0, 300));
  App app;
  app.open(recorded("conv_clone.et1.1.0"));
  const SubjectPtr open = app.state().subject;
  for (const char* name : {"missing.pte", "empty.pte", "foreign.pte", "cut.pte"}) {
    app.open(folder / name);
    CHECK(app.error().contains(name));
    CHECK(app.state().subject == open);
  }
  CHECK(app.state().settings.recent_files.size() == 1);
}

TEST_CASE("a file that changes is reloaded once its writer is done, keeping the selection") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 3);
  App app;
  app.open(folder / "chain.pte");
  app.select("relu_1");
  CHECK_FALSE(app.controller.watch_file());
  write_chain(folder / "chain.pte", 5);
  app.run("run.run");
  CHECK(app.error().contains("has changed on disk"));
  CHECK_FALSE(app.controller.watch_file());
  CHECK(app.controller.watch_file());
  app.controller.drain();
  CHECK(app.state().subject->method->instructions.size() == 5);
  CHECK(app.selected() == "relu_1");

  app.run("file.watch");
  write_chain(folder / "chain.pte", 7);
  CHECK_FALSE((app.controller.watch_file() || app.controller.watch_file()));
  app.run("file.reload");
  CHECK(app.state().subject->method->instructions.size() == 7);
}

TEST_CASE("an export never overwrites the open file") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 3);
  const auto size = fs::file_size(folder / "chain.pte");
  App app;
  app.open(folder / "chain.pte");
  app.apply(action::UseFile{FileUse::svg, folder / "./chain.pte"});
  CHECK(app.error().contains("is open here"));
  CHECK(fs::file_size(folder / "chain.pte") == size);
}

TEST_CASE("a load can be cancelled") {
  App app;
  app.controller.apply(action::UseFile{FileUse::open, recorded("vit.et1.6.0")});
  app.apply(action::Cancel{});
  CHECK(app.state().subject == nullptr);
  CHECK_FALSE(app.state().activity);
}

TEST_CASE("settings are remembered") {
  const ScratchFolder folder;
  const fs::path file = folder / "config/settings.json";
  {
    App app(file);
    app.open(recorded("conv_clone.et1.1.0"));
    app.run("view.dark");
    app.run("view.larger");
    app.controller.shut_down();
  }
  const App again(file);
  CHECK_FALSE(again.state().settings.dark);
  CHECK(again.state().settings.zoom == doctest::Approx(1.1));
  CHECK(again.state().settings.recent_files == std::vector<std::string>{recorded("conv_clone.et1.1.0")});
}

TEST_CASE("settings of version 1 stay readable") {
  const Settings expected{false, 1.5F, 1600, 900, 0.25F, 0.125F, 0.5F, true, false, {"/models/net.pte"}};
  CHECK(read_settings(fixture("settings/version1.json")) == expected);
}

TEST_CASE("damaged settings give the defaults and a message") {
  const ScratchFolder folder;
  for (const char* text :
       {"", "{\"version\": 1, \"da", "[]", R"({"version": 1, "zoom": "big"})", R"({"version": 2})"}) {
    CAPTURE(text);
    write_file_atomically(folder / "settings.json", text);
    const App app(folder / "settings.json");
    CHECK(app.state().settings == Settings{});
    REQUIRE(app.state().banner);
    CHECK(app.state().banner->text.contains("settings.json"));
    CHECK(map_file(folder / "settings.json.bak").text() == text);
  }
  write_file_atomically(folder / "settings.json", R"({"version": 1, "zoom": 1e300, "width": -5})");
  CHECK(read_settings(folder / "settings.json").zoom == Settings::most_zoom);
  CHECK(read_settings(folder / "settings.json").width == 640);
}

TEST_CASE("a source line opens in the editor if its file is at hand") {
  const ScratchFolder folder;
  fs::copy_file(traced("conv_clone.et1.1.0"), folder / "a.trace.json");
  App app;
  app.open(folder / "a.trace.json");
  app.run("node.source");
  CHECK(app.error().contains("conv_clone.py"));
  write_file_atomically(folder / "conv_clone.py", "");
  app.run("node.source");
  CHECK(app.edited == "conv_clone.py:14");
  CHECK_THROWS_AS(find_source({.file = "a.trace.json"}, folder / "a.trace.json"), Error);
}

TEST_CASE("each editor is told the line in its own way") {
  using Words = std::vector<std::string>;
  CHECK(editor_command("code -r", "/a b.py", 7) == Words{"code", "-r", "--goto", "/a b.py:7"});
  CHECK(editor_command("/opt/pycharm", "/a.py", 7) == Words{"/opt/pycharm", "--line", "7", "/a.py"});
  CHECK(editor_command("emacs", "/a.py", 7) == Words{"emacs", "+7", "/a.py"});
  CHECK(editor_command("vim", "/a.py", 7) == Words{"x-terminal-emulator", "-e", "vim", "+7", "/a.py"});
}

TEST_CASE("a worker drops what a newer request replaces, and reports what fails") {
  std::string seen;
  Worker worker({}, [&](const std::string& message) { seen += message; });
  std::latch started(1);
  std::latch stopped(1);
  worker.append("slow", [&](const Worker::Progress& progress) {
    const std::stop_callback on_stop(progress.stop, [&] { stopped.count_down(); });
    started.count_down();
    stopped.wait();
    return [&] { seen += "stale "; };
  });
  started.wait();
  CHECK(worker.activity()->label == "slow");
  worker.replace("quick", [&](const Worker::Progress&) { return [&] { seen += "fresh "; }; });
  worker.append("broken", [](const Worker::Progress&) -> Worker::Apply { fail("failed"); });
  worker.wait();
  CHECK(worker.poll());
  CHECK(seen == "fresh failed");
  CHECK_FALSE(worker.activity());
}

TEST_CASE("the memory map shows a recorded overlap, and peaks within the arena") {
  App app;
  app.open(recorded("two_conds_share_memory.et1.6.0"));
  app.run("view.memory");
  const auto collides = [](const MemoryBlock& block) { return block.collides_with != no_value; };
  CHECK(std::ranges::count_if(app.state().memory->arenas.at(0).blocks, collides) >= 2);

  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 9);
  app.open(folder / "chain.pte");
  app.run("view.memory");
  CHECK(app.state().memory->arenas.at(0).peak == 128);
  CHECK(std::ranges::none_of(app.state().memory->arenas.at(0).blocks, collides));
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

}  // namespace
}  // namespace dimscope
