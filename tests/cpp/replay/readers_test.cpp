// .pt2 archives, graph JSON and ETRecords.

#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/saved_inputs.hpp"
#include "model/formats/torch_save.hpp"
#include "model/formats/zip.hpp"
#include "passes/compiler/replay.hpp"
#include "tests/cpp/replay/comparing.hpp"

namespace dimscope {
namespace {

using Entries = std::map<std::string, std::string>;

Entries entries_of(const std::filesystem::path& path) {
  const ZipReader archive(map_file(path));
  Entries entries;
  for (const std::string& name : archive.names()) entries[name] = archive.read(name).text();
  return entries;
}

DocumentPtr open_contents(const std::string& contents) {
  const ScratchFolder folder;
  write_file_atomically(folder / "file", contents);
  return open_and_replay(folder / "file");
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.contains(from));
  return text.replace(text.find(from), from.size(), to);
}

const Node& node_calling(const Graph& graph, std::string_view target) {
  const auto found = std::ranges::find(graph.nodes(), target, &Node::target);
  REQUIRE(found != graph.nodes().end());
  return **found;
}

const std::filesystem::path& conv_clone() {
  static const std::filesystem::path path = recorded("conv_clone.et1.6.0", "model.pt2");
  return path;
}

}  // namespace

TEST_CASE("every .pt2 in the corpus opens with its weights and its example inputs") {
  int opened = 0;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("models"))) {
    if (!exists(entry.path() / "model.pt2")) continue;
    CAPTURE(entry.path());
    const DocumentPtr document = open_document(entry.path() / "model.pt2");
    const Step& exported = document->trace->steps.at(0);
    CHECK(exported.example != nullptr);
    CHECK(document->trace->notes.empty());
    CHECK(std::ranges::all_of(exported.after->nodes(), [&](const NodePtr& node) {
      return node->constant.empty() || document->trace->constants.contains(node->constant);
    }));
    ++opened;
  }
  CHECK(opened > 150);
}

TEST_CASE("a .pt2 keeps strides, source lines and the example's values") {
  const DocumentPtr document = open_document(conv_clone());
  const Step& exported = document->trace->steps.at(0);
  const Node& clone = node_calling(*exported.after, "aten::clone");
  CHECK(clone.val.tensor()->strides == Dims{1024, 1, 128, 16});
  CHECK(clone.source.file.ends_with("cases_layout.py"));
  CHECK(node_calling(*exported.after, "aten::conv2d").module == "conv");

  const Array given = read_saved_inputs(map_file(recorded("conv_clone.et1.6.0", "io.npz")), {.count = 1}).at(0);
  const Array& example = exported.example->inputs.at(0).value();
  CHECK(example.dim_order == channels_last_order(4));
  CHECK(with_dim_order(example, given.dim_order).bytes.text() == given.bytes.text());
}

TEST_CASE("a .pt2 keeps symbolic sizes and branches") {
  const DocumentPtr dynamic = open_document(recorded("dynamic_size_arithmetic.et1.6.0", "model.pt2"));
  const TensorVal& doubled = *node_calling(*dynamic->trace->steps[0].after, "aten::cat").val.tensor();
  CHECK(doubled.sizes == Dims{8, 12});
  CHECK(doubled.symbolic_sizes == std::vector<std::string>{"2*s77", ""});

  const DocumentPtr cond = open_document(recorded("cond.et1.1.0", "model.pt2"));
  CHECK(cond->trace->steps[0].after->subgraphs().at("false_graph_0")->find("cos") != nullptr);
}

TEST_CASE("a graph JSON replays without its weights") {
  const DocumentPtr replayed = open_contents(entries_of(conv_clone()).at("model/models/model.json"));
  REQUIRE(replayed->program);
  const Method& method = replayed->program->method();
  CHECK(method.operators == open_document(recorded("conv_clone.et1.6.0"))->program->method().operators);
  CHECK(method.tensor(0)->contents == Contents::embedded);
  CHECK_FALSE(method.tensor(0)->data);
}

TEST_CASE("an argument that the schema lacks, or one that is missing, stops the replay") {
  const std::string graph = entries_of(conv_clone()).at("model/models/model.json");
  const auto stopped = [](const std::string& json) { return open_contents(json)->trace->stopped; };
  CHECK(
      stopped(replaced(graph, R"("name": "self")", R"("name": "SELF")")).contains("aten::clone has no parameter SELF"));
  CHECK(stopped(replaced(graph, R"("name": "weight")", R"("name": "groups")"))
            .contains("weight of aten::conv2d is missing"));
}

TEST_CASE("ETRecords of both releases open, with lineage from the exported graph to the Edge graph") {
  for (const std::string release : {"1.1.0", "1.6.0"}) {
    const DocumentPtr record = open_document(fixture(fmt::format("replay/portable.et{}.etrecord", release)));
    REQUIRE(record->trace->steps.size() == 2);
    const Step& to_edge = record->trace->steps[1];
    const Node& clone = node_calling(*to_edge.after, "dim_order_ops::_clone_dim_order");
    CHECK(clone.val.tensor()->dim_order == (release == "1.1.0" ? contiguous_order(4) : channels_last_order(4)));
    CHECK(clone.origins == std::vector{node_calling(*to_edge.before, "aten::clone").id});

    const DocumentPtr from_edge = replay(*record, {.release = parse_release(release)});
    const DocumentPtr from_export = replay(*record, {.release = parse_release(release), .from = "export"});
    REQUIRE_MESSAGE(from_edge->program, why_it_ended(*from_edge));
    REQUIRE_MESSAGE(from_export->program, why_it_ended(*from_export));
    CHECK(first_difference(from_export->program->method(), from_edge->program->method()) == "");

    const DocumentPtr delegated = open_document(fixture(fmt::format("replay/xnnpack.et{}.etrecord", release)));
    const Graph& edge = *delegated->trace->steps.back().after;
    const bool has_convolution = std::ranges::any_of(edge.subgraphs(), [](const auto& part) {
      return std::ranges::contains(part.second->nodes(), "aten::convolution", &Node::target);
    });
    CHECK(has_convolution);
  }
}

TEST_CASE("a version that we do not know is refused by name") {
  Entries archive = entries_of(conv_clone());
  const std::string newer_graph = replaced(archive.at("model/models/model.json"), R"("major": 8)", R"("major": 9)");
  CHECK_THROWS_WITH_AS(open_contents(newer_graph), doctest::Contains("schema version 9.20"), Error);
  archive["model/archive_version"] = "7";
  CHECK_THROWS_WITH_AS(open_contents(write_zip(archive)), doctest::Contains("archive version 7"), Error);
  CHECK_THROWS_WITH_AS(open_contents(write_zip({{"ETRECORD_V1", ""}})), doctest::Contains("ETRECORD_V1"), Error);
}

TEST_CASE("a pickle is only ever read as data") {
  const auto saved = [](const std::string& pickle) {
    return Bytes::copy_of(write_zip({{"archive/data.pkl", pickle}}));
  };
  const std::vector<SavedValue> call =
      read_torch_save(saved("\x80\x02"
                            "cbuiltins\nprint\n)R."));
  REQUIRE(call.size() == 1);
  CHECK_FALSE(call[0].array);
  CHECK_THROWS_AS(read_torch_save(saved("]q\x01h\x01"
                                        "a.")),
                  Error);  // A list that holds itself.
  CHECK_THROWS_AS(read_torch_save(saved("(K\x01")), Error);

  Entries archive = entries_of(conv_clone());
  archive["model/data/sample_inputs/model.pt"] = saved("?").text();
  const DocumentPtr document = open_contents(write_zip(archive));
  CHECK(document->program != nullptr);
  CHECK(document->trace->notes.at(0).contains("sample_inputs"));
}

}  // namespace dimscope
