#include "model/formats/side_files.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "model/base/error.hpp"
#include "model/base/platform.hpp"
#include "model/formats/ptd.hpp"
#include "model/formats/trace_format.hpp"

namespace dimscope {
namespace {

std::vector<std::filesystem::path> ptds_beside(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> files;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(absolute(path).parent_path(), unreadable)) {
    if (entry.path().extension() == ".ptd") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// What one .ptd has of a program's weights.
struct Offer {
  std::filesystem::path file;
  ExternalData data;
  std::set<std::string> needed;
  bool fits = true;  ///< Its tensors have the program's dtypes and sizes.
};

void find_needed(Offer& offer, const Method& method) {
  for (const Value& value : method.values) {
    const auto* tensor = std::get_if<TensorValue>(&value);
    if (tensor == nullptr || tensor->contents != Contents::external || !offer.data.contains(tensor->name)) continue;
    const std::optional<TensorSpec>& layout = offer.data.at(tensor->name).layout;
    offer.needed.insert(tensor->name);
    offer.fits = offer.fits && layout && layout->dtype == tensor->dtype && layout->sizes == tensor->sizes;
  }
  // A delegate names its weights inside its blob.
  for (const Delegate& delegate : method.delegates) {
    if (!delegate.blob || offer.data.empty()) continue;
    const std::string& key = offer.data.begin()->first;
    if (delegate.blob->text().contains(key)) offer.needed.insert(key);
  }
}

std::vector<Offer> offers_beside(const std::filesystem::path& path, const Program& program) {
  std::vector<Offer> offers;
  for (const std::filesystem::path& file : ptds_beside(path)) {
    try {
      Offer offer{file, read_ptd(map_file(file))};
      for (const Method& method : program.methods) find_needed(offer, method);
      if (!offer.needed.empty()) offers.push_back(std::move(offer));
    } catch (const Error&) {
      continue;  // Nobody asked for this file. If the program needs it, its weights are reported as missing.
    }
  }
  return offers;
}

void require_no_rivals(const std::vector<Offer>& offers) {
  std::map<std::string_view, std::vector<std::string>> holders;
  for (const Offer& offer : offers) {
    if (!offer.fits) continue;
    for (const std::string& key : offer.needed) holders[key].push_back(offer.file.filename().string());
  }
  for (const auto& [key, files] : holders) {
    if (files.size() > 1) fail("{} each hold its weight {}; choose one with --data", listed(files), key);
  }
}

}  // namespace

std::optional<ExternalData> external_data_beside(const std::filesystem::path& path, const Program& program) {
  std::vector<Offer> offers = offers_beside(path, program);
  if (offers.empty()) return std::nullopt;
  require_no_rivals(offers);
  // One that does not fit is a last resort, which the runtime will refuse.
  std::ranges::stable_partition(offers, &Offer::fits);
  ExternalData found;
  for (Offer& offer : offers) found.merge(offer.data);
  return found;
}

void protect_models(const std::filesystem::path& destination, std::span<const std::filesystem::path> models) {
  for (const std::filesystem::path& model : models) {
    std::vector<std::filesystem::path> files = ptds_beside(model);
    files.insert(files.end(), {model, trace_format::data_path(model)});
    protect_files(destination, files);
  }
}

void protect_files(const std::filesystem::path& destination, std::span<const std::filesystem::path> sources) {
  for (const std::filesystem::path& source : sources) {
    std::error_code absent;
    if (equivalent(destination, source, absent)) fail("{}: will not overwrite an input", destination.string());
  }
}

}  // namespace dimscope
