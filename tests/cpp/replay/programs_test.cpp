// A replayed program against the one that the real compiler made from the same .pt2.

#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "passes/compiler/replay.hpp"
#include "tests/cpp/replay/comparing.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

std::string replay_and_compare(const std::filesystem::path& pt2, const std::filesystem::path& pte, Release release) {
  const DocumentPtr replayed = open_and_replay(pt2, {.release = release});
  if (!replayed->program) return why_it_ended(*replayed);
  return first_difference(replayed->program->method(), open_document(pte)->program->method());
}

bool has_default_options(const std::filesystem::path& folder) {
  return map_file(folder / "expected.json").text().contains(R"("options": [])");
}

}  // namespace

TEST_CASE("a replay gives the corpus's programs, down to each weight's bytes and each tensor's offset") {
  int compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("models"))) {
    const std::filesystem::path& folder = entry.path();
    if (!exists(folder / "model.pt2") || !has_default_options(folder)) continue;
    const auto is_kernel_call = [](const Instruction& step) { return std::holds_alternative<KernelCall>(step); };
    if (!std::ranges::all_of(open_document(folder / "model.pte")->program->method().instructions, is_kernel_call)) {
      continue;
    }
    const std::string name = folder.filename().string();
    const Release release = parse_release(name.substr(name.rfind(".et") + 3));
    const std::string difference = replay_and_compare(folder / "model.pt2", folder / "model.pte", release);
    CHECK_MESSAGE(difference.empty(), name, ": ", difference);
    ++compared;
  }
  CHECK(compared > 100);
}

TEST_CASE("a replay gives the programs of torch.nn's layers") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const Unpacked layers("layers", release);
    REQUIRE(layers.cases(".pt2").size() > 50);
    for (const std::string& name : layers.cases(".pt2")) {
      const std::string difference =
          replay_and_compare(layers / (name + ".pt2"), layers / (name + ".pte"), parse_release(release));
      if (name == "volume_layers_channels_last" && release == "1.6.0") {
        CHECK(difference.contains("the strides that aten::convolution gives such inputs are unknown"));
        continue;
      }
      CHECK_MESSAGE(difference.empty(), name, ".et", release, ": ", difference);
    }
  }
}

TEST_CASE("what we cannot lower stops the replay by name, and the stages so far stay") {
  const struct {
    const char* name;
    const char* reason;
  } cases[] = {{"cond.et1.6.0", "higher_order::cond"},
               {"map.et1.1.0", "higher_order::map_impl"},
               {"dynamic_batch.et1.6.0", "dynamic sizes"},
               {"bucketize_kernel.et1.6.0", "aten::bucketize.Tensor"}};
  for (const auto& [name, reason] : cases) {
    const DocumentPtr replayed = open_and_replay(recorded(name, "model.pt2"));
    CHECK_MESSAGE(replayed->trace->stopped.contains(reason), replayed->trace->stopped);
    CHECK(replayed->program == nullptr);
    CHECK(replayed->trace->steps.front().name == "export");
    CHECK(replayed->trace->steps.back().after == replayed->trace->steps.front().after);
  }
}

}  // namespace dimscope
