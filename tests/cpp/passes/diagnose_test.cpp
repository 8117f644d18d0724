#include "passes/diagnose.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

#include "model/base/error.hpp"
#include "passes/diagnosis/detect/flaws.hpp"
#include "runtime/graphs/node_call.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

DocumentPtr open_trace(const std::string& name) { return open_document(fixture("traces/" + name + ".trace.json")); }

Diagnosis check(const Document& document) {
  return check_document(document, {}, {.release = document.default_release()});
}

const Node& node_of(const Document& document, const Finding& finding) {
  const Node* node = document.trace->steps.at(finding.step.value()).after->find(finding.node_id.value());
  REQUIRE(node != nullptr);
  return *node;
}

TEST_CASE("a refusal is traced to the pass that changed the layout") {
  const DocumentPtr document = open_trace("conv_clone.et1.1.0");
  const Diagnosis diagnosis = check(*document);
  CHECK(diagnosis.verdict == Verdict::error);
  CHECK(diagnosis.error_code == 18);
  CHECK(diagnosis.instruction == 2);
  const Finding& finding = diagnosis.findings.at(0);
  CHECK(finding.kind == FindingKind::kernel_refuses);
  CHECK(finding.pass == "MemoryFormatOpsPass");
  CHECK(finding.cause.ends_with("changed clone from (0,2,3,1) to (0,1,2,3); the source asked to preserve it"));
  CHECK(finding.source.location() == "conv_clone.py:14");
  CHECK(finding.next.starts_with("fixed in ExecuTorch 1.2.0"));
  CHECK(node_of(*document, finding).target == "dim_order_ops::_clone_dim_order");
  CHECK(finding.path.size() == 2);
}

TEST_CASE("a missing val is blamed on the pass that left it, and not on the verifier") {
  const Diagnosis diagnosis = check(*open_trace("cadence_w8a32.et1.1.0"));
  CHECK(diagnosis.verdict == Verdict::error);
  CHECK(std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity) == 1);
  const Finding& finding = diagnosis.findings.at(0);
  CHECK(finding.kind == FindingKind::missing_val);
  CHECK(finding.pass == "QuantFusion");
  CHECK(finding.message == "permute_default_1 and permute_default have no val");
}

TEST_CASE("a backend's pass that raises is named, with the graph as it stood") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const DocumentPtr document = open_trace("xnnpack_crash.et" + release);
    const Finding finding = check(*document).findings.at(0);
    CHECK(finding.kind == FindingKind::pass_failed);
    CHECK(finding.pass == "ChannelsLastTaggedReshapePass");
    CHECK(node_of(*document, finding).source.location() == "xnnpack_crash.py:14");
  }
}

TEST_CASE("compiles that work get no error") {
  for (const std::string name : {"conv_clone", "cadence_w8a32", "vulkan_convnet"}) {
    CAPTURE(name);
    CHECK_FALSE(check(*open_trace(name + ".et1.6.0")).has_error());
  }
  CHECK(run_document(*open_trace("conv_clone.et1.6.0"), {}, {}).diagnosis.verdict == Verdict::ok);
}

TEST_CASE("in a bare program the cause is where the layout began") {
  const struct {
    std::string name;
    Release release;
    std::string cause;
  } cases[] = {
      {"conv_clone_add.et1.1.0", {1, 1}, "instruction 1, dim_order_ops::_clone_dim_order.out, turns (0,2,3,1) into"},
      {"transposed_constant.et1.1.0", {1, 1}, "the weight"},
      {"conv_batch_norm_channels_last.et1.6.0", {1, 6}, "the example input"},
      {"resnet_channels_last.et1.6.0", {1, 6}, "the example input"},
  };
  for (const auto& c : cases) {
    CAPTURE(c.name);
    const Diagnosis diagnosis = check_document(*open_document(recorded(c.name)), {}, {.release = c.release});
    CHECK(std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity) == 1);
    CHECK(diagnosis.findings.at(0).cause.starts_with(c.cause));
  }
}

TEST_CASE("a cancelled run has no verdict, and an unknown method is an error") {
  const DocumentPtr document = open_trace("conv_clone.et1.6.0");
  const RunRequest cancelled{.progress = [](double, std::string_view) { return false; }};
  CHECK(run_document(*document, {}, {}, cancelled).diagnosis.verdict == Verdict::unknown);
  CHECK_THROWS_WITH_AS(check_document(*document, std::string("decode"), {}), doctest::Contains("forward"), Error);
}

TEST_CASE("inference gives the vals of every graph that the real compiler retraced") {
  const std::set<std::string> retracing = {"export",        "run_decompositions",  "ReplaceViewOpsWithViewCopyOpsPass",
                                           "OpReplacePass", "MemoryFormatOpsPass", "SpecPropPass"};
  int inferred = 0;
  for (const auto& file : std::filesystem::directory_iterator(fixture("traces"))) {
    if (!file.path().string().ends_with(".trace.json")) continue;
    const DocumentPtr document = open_document(file.path());
    for (const Step& step : document->trace->steps) {
      if (!retracing.contains(step.name) || step.failure) continue;
      for (const NodePtr& node : step.after->nodes()) {
        const Inference inference = infer_val(*node, *step.after, document->trace->release);
        INFO(file.path().filename().string(), " ", step.name, " ", node->name, " ", inference.reason);
        CHECK((inference.ok() || node->kind != NodeKind::call || kernel_for(node->target) == nullptr));
        CHECK(val_against_inference(node->val, inference).value_or("") == "");
        inferred += inference.ok() ? 1 : 0;
      }
    }
  }
  CHECK(inferred > 100);
}

}  // namespace
}  // namespace dimscope
