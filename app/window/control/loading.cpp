#include "app/window/control/loading.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "passes/replay/replay.hpp"

namespace dimscope {
namespace {

SubjectPtr with_variants(const Subject& original, const VariantChoices& variants) {
  std::vector<std::string> names;
  for (const auto& [pass, name] : variants) names.push_back(fmt::format("{}={}", pass, name));
  const ReplayOptions options{.method = original.method_name, .variants = variants};
  DocumentPtr replayed = within(original.title, [&] { return replay(*original.document, options); });
  return std::make_shared<Subject>(std::move(replayed), "", listed(names));
}

/// The other file need not have a method of the same name.
SubjectPtr counterpart(const DocumentPtr& document, const std::string& method) {
  auto subject = std::make_shared<Subject>(document, "");
  const bool has_better = subject->method_name != method && std::ranges::contains(subject->method_names, method);
  return has_better ? std::make_shared<Subject>(document, method) : subject;
}

/// Two files of one name are told apart by their folders.
SubjectPtr with_folder_in_title(const Subject& subject) {
  auto renamed = std::make_shared<Subject>(subject);
  renamed->title = std::filesystem::absolute(subject.document->path).parent_path().filename() / subject.title;
  return renamed;
}

}  // namespace

Loaded load(const OpenRequest& request) {
  Loaded loaded{.watch = FileWatch(request.path)};
  const DocumentPtr document = open_and_replay(request.path, {.data = request.data, .release = request.release});
  loaded.subject = std::make_shared<Subject>(document, request.method);
  if (!request.variants.empty()) {
    loaded.baseline = Baseline{loaded.subject};
    loaded.subject = with_variants(*loaded.subject, request.variants);
  } else if (!request.baseline.empty()) {
    SubjectPtr other =
        counterpart(open_and_replay(request.baseline, {.release = request.release}), loaded.subject->method_name);
    if (other->title == loaded.subject->title) {
      other = with_folder_in_title(*other);
      loaded.subject = with_folder_in_title(*loaded.subject);
    }
    loaded.baseline = Baseline{other};
  }
  return loaded;
}

}  // namespace dimscope
