#include "passes/compiler/variants.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/error.hpp"
#include "passes/compiler/replay.hpp"
#include "passes/diagnose.hpp"
#include "tests/cpp/replay/comparing.hpp"

namespace dimscope {
namespace {

DocumentPtr replay_with(const std::filesystem::path& file, Release release, const std::vector<std::string>& variants) {
  return replay(*open_document(file, {.release = release}), {.release = release, .variants = parse_variants(variants)});
}

Diagnosis check(const DocumentPtr& document, LayoutRule rule = LayoutRule::label) {
  return check_document(*document, {}, {.release = document->default_release(), .rule = rule});
}

bool finds(const Diagnosis& diagnosis, FindingKind kind) {
  return std::ranges::contains(diagnosis.findings, kind, &Finding::kind);
}

std::filesystem::path cadence(int length) {
  return source_root() / fmt::format("assets/examples/cadence_length{}.pt2", length);
}

bool is_fused(const DocumentPtr& document) {
  const Trace& trace = *document->trace;
  const Graph& graph = *trace.steps[trace.step_named("QuantFusion")].after;
  return std::ranges::contains(graph.nodes(), "cadence::quantized_w8a32_conv", &Node::target);
}

}  // namespace

TEST_CASE("the three fixes that were proposed for the clone fault") {
  const std::filesystem::path file = recorded("conv_clone_add.et1.1.0", "model.pt2");
  const Diagnosis original = check(replay_with(file, {1, 1}, {}));
  CHECK(original.verdict == Verdict::error);
  CHECK(original.findings.at(0).pass == "MemoryFormatOpsPass");

  const Diagnosis preserved = check(replay_with(file, {1, 1}, {"MemoryFormatOpsPass=preserve"}));
  CHECK_FALSE(finds(preserved, FindingKind::kernel_refuses));
  CHECK_FALSE(finds(preserved, FindingKind::spec_differs_from_val));

  CHECK(finds(check(replay_with(file, {1, 1}, {"SpecPropPass=follow-input"})), FindingKind::spec_differs_from_val));
  CHECK(check(replay_with(file, {1, 6}, {"MemoryFormatOpsPass=contiguous"})).verdict == Verdict::error);
}

TEST_CASE("MemoryFormatOpsPass=off gives the program that _skip_dim_order does") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    for (const std::string name : {"conv_clone_out", "contiguous_call_skip_dim_order"}) {
      const std::string folder = fmt::format("{}.et{}", name, release);
      const DocumentPtr replayed =
          replay_with(recorded(folder, "model.pt2"), parse_release(release), {"MemoryFormatOpsPass=off"});
      REQUIRE(replayed->program);
      CHECK(first_difference(replayed->program->method(), open_document(recorded(folder))->program->method()) == "");
    }
  }
}

TEST_CASE("orders that differ over size-1 dims pass only under the size-1-aware rule") {
  for (const std::string name : {"mixed_maximum_one_channel", "mixed_maximum_one_pixel"}) {
    const DocumentPtr replayed = replay_with(recorded(name + ".et1.6.0", "model.pt2"), {1, 6}, {});
    CHECK(check(replayed, LayoutRule::label).verdict == Verdict::error);
    CHECK(check(replayed, LayoutRule::stride).verdict == Verdict::error);
    CHECK(check(replayed, LayoutRule::size1).verdict == Verdict::ok);
  }
}

TEST_CASE("the w8a32 fusion fails with no val, as the captured 1.1.0 does, and compiles with one") {
  for (const auto& file : {cadence(3), fixture("traces/cadence_w8a32.et1.1.0.trace.json")}) {
    const Diagnosis broken = check(replay_with(file, {1, 1}, {"QuantFusion=no-val"}));
    REQUIRE(broken.has_error());
    CHECK(broken.findings[0].kind == FindingKind::missing_val);
    CHECK(broken.findings[0].pass == "QuantFusion");

    const DocumentPtr repaired = replay_with(file, {1, 1}, {"QuantFusion=val"});
    REQUIRE_MESSAGE(repaired->program, why_it_ended(*repaired));
    CHECK(repaired->program->method().operators.back() == "cadence::quantized_w8a32_conv.out");
    CHECK_FALSE(check(repaired).has_error());
  }
}

TEST_CASE("each guard of the w8a32 pattern says why it fused or did not") {
  const struct {
    std::string guard;
    int length;
    bool fuses;
    const char* reason;
  } cases[] = {
      {"unguarded", 3, true, "no shape is checked"},      {"unguarded", 5, true, "no shape is checked"},
      {"length-equals-kernel", 3, true, "its input 3"},   {"length-equals-kernel", 5, false, "its input is 5 long"},
      {"length-at-least-kernel", 3, true, "its input 3"}, {"length-at-least-kernel", 5, true, "its input 5"}};
  for (const auto& [guard, length, fuses, reason] : cases) {
    const DocumentPtr replayed = replay_with(cadence(length), {1, 6}, {"MixedW8A32ConvPattern=" + guard});
    CHECK(is_fused(replayed) == fuses);
    CHECK_MESSAGE(replayed->trace->remarks.at(0).contains(reason), replayed->trace->remarks.at(0));
    CHECK_MESSAGE(replayed->program, why_it_ended(*replayed));
  }
}

TEST_CASE("a variant that is unknown, or comes too late, is refused") {
  CHECK_THROWS_WITH_AS(parse_variants({"SpecPropPass=guess"}), doctest::Contains("follow-input"), Error);
  CHECK_THROWS_WITH_AS(parse_variants({"OpReplacePass=off"}), doctest::Contains("MemoryFormatOpsPass"), Error);
  const DocumentPtr captured = open_document(fixture("traces/conv_clone.et1.1.0.trace.json"));
  const ReplayOptions late{.from = "SpecPropPass", .variants = {{"MemoryFormatOpsPass", "preserve"}}};
  CHECK_THROWS_WITH_AS(replay(*captured, late), doctest::Contains("start earlier"), Error);
}

}  // namespace dimscope
