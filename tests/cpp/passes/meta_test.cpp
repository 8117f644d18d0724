#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "model/base/platform.hpp"
#include "model/formats/json.hpp"
#include "model/formats/zip.hpp"
#include "passes/meta/infer.hpp"
#include "passes/meta/strides.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

TensorVal recorded_val(const Json& json) {
  TensorVal val = make_val(*dtype_named(json.at("dtype").get<std::string>()), as_integers(json.at("sizes")),
                           as_integers(json.at("strides")), newest_release);
  val.storage_offset = as_integer(json.at("offset"));
  return val;
}

/// One recorded call, as a graph of its placeholders and itself.
class RecordedCall {
 public:
  explicit RecordedCall(const Json& json) {
    call_.target = json.at("target").get<std::string>();
    for (const auto& [name, value] : json.at("args").items()) {
      const bool is_first = name == "self" || name == "input";
      call_.args.insert(is_first ? call_.args.begin() : call_.args.end(), {name, argument(value)});
    }
  }

  [[nodiscard]] Inference infer() const { return infer_val(call_, Graph(inputs_), newest_release); }

 private:
  Argument argument(const Json& json) {
    if (json.is_null()) return {};
    if (json.is_boolean()) return {json.get<bool>()};
    if (json.is_number_integer()) return {json.get<std::int64_t>()};
    if (json.is_number()) return {json.get<double>()};
    if (json.is_string()) return {json.get<std::string>()};
    if (json.is_array()) {
      Argument::List items;
      for (const Json& item : json) items.push_back(argument(item));
      return {items};
    }
    if (json.contains("scalar_type")) return {*dtype_named(json.at("scalar_type").get<std::string>())};
    if (json.contains("memory_format")) return {static_cast<MemoryFormat>(as_integer(json.at("memory_format")))};
    const NodeId id{static_cast<std::uint32_t>(inputs_.size())};
    inputs_.push_back(std::make_shared<Node>(Node{.id = id, .val = Val::of(recorded_val(json))}));
    return {id};
  }

  Node call_;
  std::vector<NodePtr> inputs_;
};

std::string text_of(const TensorVal& val, bool with_strides) {
  Dims strides = val.strides;
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (val.sizes[dim] == 1 || element_count(val.sizes) == 0) strides[dim] = 0;
  }
  const std::string layout = fmt::format(" {} +{}", format_order(strides), val.storage_offset);
  return fmt::format("{} {}{}; ", name_of(val.dtype), format_sizes(val.sizes), with_strides ? layout : "");
}

TEST_CASE("inference gives what FakeTensors gave") {
  const Json calls = parse_json(ZipReader(map_file(fixture("meta/fake_tensors.zip"))).read("calls.json").text());
  std::size_t with_strides = 0;
  for (const Json& call : calls) {
    const Inference inference = RecordedCall(call).infer();
    INFO(call.dump(), " ", inference.reason);
    CHECK(inference.status != Inference::Status::invalid);
    if (!inference.ok()) continue;
    const Json& result = call.at("result");
    std::string expected;
    for (const Json& item : result.is_array() ? result : Json::array({result})) {
      if (!item.is_null()) expected += text_of(recorded_val(item), inference.strides_known);
    }
    std::string inferred;
    for (const auto& item : inference.val.items) inferred += text_of(*item, inference.strides_known);
    CHECK(inferred == expected);
    CHECK(inference.val.is_tuple == result.is_array());
    with_strides += inference.strides_known ? 1 : 0;
  }
  CHECK(with_strides > calls.size() * 9 / 10);
}

TEST_CASE("inference tells an unknown operator from arguments that do not fit") {
  const auto status_of = [](const std::string& target, const std::string& rest) {
    const std::string self = R"("self": {"dtype": "float32", "sizes": [2, 3], "strides": [1, 2], "offset": 0})";
    const std::string call = fmt::format(R"({{"target": "{}", "args": {{{}{}}}}})", target, self, rest);
    return RecordedCall(parse_json(call)).infer().status;
  };
  CHECK(status_of("mine::halve", "") == Inference::Status::unknown);
  CHECK(status_of("aten::reshape", R"(, "shape": [6])") == Inference::Status::inferred);
  CHECK(status_of("aten::view", R"(, "size": [6])") == Inference::Status::invalid);
  CHECK(status_of("aten::view_copy", R"(, "size": [4, -1])") == Inference::Status::invalid);
  CHECK(status_of("aten::permute", R"(, "dims": [0, 0])") == Inference::Status::invalid);
  CHECK(status_of("aten::select.int", R"(, "dim": 0, "index": 2)") == Inference::Status::invalid);
}

}  // namespace
}  // namespace dimscope
