#include "views/state/examples.hpp"

#include "model/base/bytes.hpp"
#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/json.hpp"

namespace dimscope {
namespace {

BundledExample example_from(const Json& json, const std::filesystem::path& folder) {
  BundledExample example{json.value("group", "Examples"), member(json, "title"), member(json, "summary")};
  OpenRequest& request = example.request;
  request.path = folder / member(json, "file").get<std::string>();
  if (const Json* release = find_member(json, "executorch")) {
    request.release = parse_release(release->get<std::string>());
  }
  for (const LayoutRule rule : {LayoutRule::stride, LayoutRule::size1}) {
    if (json.value("rule", "") == name_of(rule)) request.rule = rule;
  }
  request.variants = parse_variants(json.value("variants", std::vector<std::string>{}));
  return example;
}

}  // namespace

std::vector<BundledExample> read_examples(const std::filesystem::path& folder) {
  const std::filesystem::path index = folder / "index.json";
  return within(index.string(), [&] {
    const Json json = parse_json(map_file(index).text());
    std::vector<BundledExample> examples;
    for (const Json& entry : items_of(json, "examples")) examples.push_back(example_from(entry, folder));
    return examples;
  });
}

}  // namespace dimscope
