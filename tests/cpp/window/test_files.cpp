#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>

#include "app/window/control/editor.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/base/text.hpp"
#include "model/trace/etdump.hpp"
#include "tests/cpp/window/driver.hpp"
#include "views/state/marks.hpp"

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

TEST_CASE("a run is dropped if its file is cut short under it, and a reload recovers") {
  const ScratchFolder folder;
  const fs::path file = folder / "model.pte";
  const fs::path original = recorded("vit.et1.6.0");
  write_file_atomically(file, map_file(original).text());
  App app;
  app.open(file);
  app.controller.apply(action::Move{});
  std::ofstream(file) << "half an export";
  app.controller.drain();
  CHECK(app.error().contains("changed on disk during the run"));
  CHECK(app.state().run == nullptr);
  CHECK_FALSE(app.state().diagnosed_by_run);

  write_file_atomically(file, map_file(original).text());
  app.run("file.reload");
  app.run("run.run");
  CHECK(app.state().run->summary == "Finished: both runs agree");
}

TEST_CASE("a dropped file opens, and of two the second stands beside the first") {
  App app;
  app.apply(action::Drop{{traced("conv_clone.et1.1.0")}});
  CHECK(app.step_id() == "MemoryFormatOpsPass");
  app.apply(action::Drop{{traced("conv_clone.et1.1.0"), traced("conv_clone.et1.6.0")}});
  CHECK(app.state().subject->title == "conv_clone.et1.6.0.trace.json");
  CHECK(app.state().baseline->subject->title == "conv_clone.et1.1.0.trace.json");
  CHECK(app.state().main_tab == MainTab::compare);
}

TEST_CASE("dropped inputs and timings go with the open program") {
  App app;
  app.open(recorded("flip_channels_last.et1.6.0"));
  app.apply(action::Drop{{recorded("flip_channels_last.et1.6.0", "io.npz")}});
  CHECK(app.state().inputs.source == InputSource::file);
  app.apply(action::Drop{{fixture("etdump/flip_channels_last.etdp")}});
  CHECK(app.error() == "");
  CHECK(app.state().subject->title == "model.pte");
  CHECK(app.state().inputs.source == InputSource::file);
  CHECK(app.state().subject->has_device_times());
}

TEST_CASE("the time overlay shows what the device measured") {
  const std::filesystem::path dump = fixture("etdump/conv_clone_add.etdp");
  const DocumentPtr measured = open_document(dump);
  REQUIRE(measured->etdump->runs.size() == 1);
  App app;
  app.open(recorded("conv_clone_add.et1.6.0"));
  CHECK_FALSE(app.can("overlay.time"));
  app.apply(action::UseFile{FileUse::timings, dump});
  REQUIRE(app.state().scene->overlay->size() == measured->etdump->runs.front().calls.size());
  for (const DeviceCall& call : measured->etdump->runs.front().calls) {
    const NodeId node = app.state().subject->node_of_instruction(call.instruction)->id;
    CHECK(app.state().scene->overlay->at(node).label == format_seconds(static_cast<double>(call.ticks) * 1e-9));
  }

  app.open(dump);
  CHECK(app.state().scene->overlay->size() == measured->etdump->runs.front().calls.size());
}

TEST_CASE("timings of another program are refused, and the program still opens") {
  App app;
  app.apply(action::Drop{{recorded("conv_clone_add.et1.6.0"), fixture("etdump/flip_channels_last.etdp")}});
  CHECK(app.error().contains("flip_channels_last.etdp: it is of another program"));
  REQUIRE(app.state().has_program());
  CHECK_FALSE(app.can("overlay.time"));
}

TEST_CASE("an export never overwrites the open file") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 3);
  const auto size = fs::file_size(folder / "chain.pte");
  App app;
  app.open(folder / "chain.pte");
  app.apply(action::UseFile{FileUse::svg, folder / "./chain.pte"});
  CHECK(app.error().contains("will not overwrite an input"));
  CHECK(fs::file_size(folder / "chain.pte") == size);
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
  const Settings expected{
      false, 1.5F, 1600, 900, 0.25F, 0.125F, 0.5F, {}, true, true, true, false, true, false, {"/models/net.pte"}};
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
  CHECK_FALSE(find_source({.file = "a.trace.json"}, folder / "a.trace.json"));
}

TEST_CASE("each editor is told the line in its own way") {
  using Words = std::vector<std::string>;
  using Ways = std::vector<Words>;
  CHECK(editor_commands("code -r", "", "/a b.py", 7) == Ways{{"code", "-r", "--goto", "/a b.py:7"}});
  CHECK(editor_commands("'/my apps/pycharm'", "", "/a.py", 7) == Ways{{"/my apps/pycharm", "--line", "7", "/a.py"}});
  CHECK(editor_commands("emacs", "", "/a.py", 7) == Ways{{"emacs", "+7", "/a.py"}});
  const Ways in_terminals = editor_commands("vim", "st", "/a.py", 7);
  CHECK(in_terminals.front() == Words{"st", "-e", "vim", "+7", "/a.py"});
  CHECK(in_terminals.back() == Words{"xterm", "-e", "vim", "+7", "/a.py"});
  CHECK_THROWS_AS(editor_commands("$(echo vim)", "", "/a.py", 7), Error);
}

TEST_CASE("the memory map shows a recorded overlap, and peaks within the arena") {
  App app;
  app.open(recorded("two_conds_share_memory.et1.6.0"));
  app.run("view.memory");
  const auto collides = [](const MemoryBlock& block) { return block.collides_with != no_value; };
  CHECK(std::ranges::count_if(app.state().memory->at(0).blocks, collides) >= 2);

  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 9);
  app.open(folder / "chain.pte");
  app.run("view.memory");
  CHECK(app.state().memory->at(0).peak == 128);
  CHECK(std::ranges::none_of(app.state().memory->at(0).blocks, collides));
}

}  // namespace
}  // namespace dimscope
