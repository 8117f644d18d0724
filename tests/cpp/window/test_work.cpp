#include <doctest/doctest.h>

#include <latch>
#include <thread>

#include "model/base/error.hpp"
#include "passes/diagnose.hpp"
#include "runtime/work/cancellation.hpp"
#include "tests/cpp/window/driver.hpp"
#include "views/state/commands.hpp"

namespace dimscope {
namespace {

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

TEST_CASE("a cancelled job is unwound in the middle of a run that it never looks up from") {
  const DocumentPtr document = open_document(recorded("vit.et1.6.0"));
  std::latch started(1);
  std::string errors;
  {
    Worker worker({}, [&](const std::string& message) { errors += message; });
    worker.append("endless", [&](const Worker::Progress&) -> Worker::Apply {
      started.count_down();
      while (true) run_document(*document, {}, {});
    });
    started.wait();
    worker.cancel();
    CHECK_FALSE(worker.activity());
    CHECK_FALSE(worker.poll());
  }  // This waits for the job's thread.
  CHECK(errors == "");
}

TEST_CASE("a cancelled check ends early") {
  const ScratchFolder folder;
  write_chain(folder / "chain.pte", 5000);
  const DocumentPtr document = open_document(folder / "chain.pte");
  const std::stop_source cancellation;
  cancellation.request_stop();
  bool has_finished = false;
  const auto check = [&] { has_finished = check_document(*document, {}, {}).verdict == Verdict::ok; };
  run_until_cancelled(cancellation.get_token(), check);
  CHECK_FALSE(has_finished);
  run_until_cancelled({}, check);
  CHECK(has_finished);
}

TEST_CASE("a load can be cancelled") {
  App app;
  app.controller.apply(action::UseFile{FileUse::open, recorded("vit.et1.6.0")});
  app.apply(action::Cancel{});
  CHECK(app.state().subject == nullptr);
  CHECK_FALSE(app.state().activity);
}

TEST_CASE("a run that never ends can be paused, stepped, continued and ended") {
  const ScratchFolder folder;
  write_endless_loop(folder / "loop.pte");
  App app;
  app.open(folder / "loop.pte");
  const auto run_then = [&](std::string_view id) {
    app.controller.apply(command("run.run").action(app.state()));
    // A share is known once the run is under way.
    while (app.controller.poll() || !app.state().activity || app.state().activity->share < 0) {
      if (!app.state().running) FAIL("the run ended by itself");
      std::this_thread::yield();
    }
    CHECK_FALSE(app.can("run.run"));
    app.run(id);
    CHECK_FALSE(app.state().running);
    CHECK(app.error() == "");
  };

  run_then("run.cancel");
  REQUIRE(app.state().run != nullptr);
  CHECK(app.state().run->state == Run::State::paused);
  const std::size_t steps = app.state().run->steps_taken;
  app.run("run.step");
  CHECK(app.state().run->steps_taken == steps + 1);
  run_then("run.cancel");
  CHECK(app.state().run->steps_taken > steps + 1);
  run_then("run.end");
  CHECK(app.state().run == nullptr);
}

}  // namespace
}  // namespace dimscope
