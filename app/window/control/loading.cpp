#include "app/window/control/loading.hpp"

#include <algorithm>

#include "model/base/error.hpp"
#include "passes/compiler/replay.hpp"
#include "views/facts/device_times.hpp"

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

void add_baseline(Loaded& loaded, const OpenRequest& request) {
  const DocumentPtr document = open_and_replay(request.baseline, {.release = request.release});
  SubjectPtr other = counterpart(document, loaded.subject->method_name);
  if (other->title == loaded.subject->title) {
    other = with_folder_in_title(*other);
    loaded.subject = with_folder_in_title(*loaded.subject);
  }
  loaded.baseline = Baseline{other};
}

/// Returns why it cannot. That must not stop the program from opening: a new export outdates the last ETDump.
std::string add_timings(Subject& subject, const std::filesystem::path& path) {
  try {
    add_device_times(subject, path);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

bool is_side_file(const std::filesystem::path& file) {
  return file.extension() == ".ptd" || file.extension() == ".etdp";
}

OpenRequest with_files(OpenRequest request, std::span<const std::filesystem::path> files) {
  const bool has_model = !request.path.empty() || !std::ranges::all_of(files, is_side_file);
  std::vector<std::filesystem::path> models;
  for (const std::filesystem::path& file : files) {
    if (!has_model || !is_side_file(file)) {
      models.push_back(file);
    } else if (file.extension() == ".ptd") {
      request.data = file;
    } else {
      request.timings = file;
    }
  }
  if (!models.empty()) request.path = models.back();
  if (models.size() > 1) request.baseline = models.front();
  return request;
}

Loaded load(const OpenRequest& request, const std::stop_token& stop) {
  Loaded loaded{.watch = FileWatch({request.path, request.baseline, request.data.value_or(""), request.timings})};
  const DocumentPtr document = open_and_replay(request.path, {.data = request.data, .release = request.release});
  if (stop.stop_requested()) return loaded;
  const auto subject = std::make_shared<Subject>(document, request.method);
  if (!request.timings.empty()) loaded.problem = add_timings(*subject, request.timings);
  loaded.subject = subject;
  if (stop.stop_requested()) return loaded;
  if (!request.variants.empty()) {
    loaded.baseline = Baseline{subject};
    loaded.subject = with_variants(*subject, request.variants);
  } else if (!request.baseline.empty()) {
    add_baseline(loaded, request);
  }
  return loaded;
}

}  // namespace dimscope
