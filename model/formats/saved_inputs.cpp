#include "model/formats/saved_inputs.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>

#include "model/base/error.hpp"
#include "model/base/text.hpp"
#include "model/formats/npy.hpp"
#include "model/formats/torch_save.hpp"
#include "model/formats/zip.hpp"

namespace dimscope {
namespace {

constexpr std::size_t most_listed = 12;

/// It is read only if it is wanted, since a .npz may hold much else.
struct Entry {
  std::string name;  ///< Empty if it has only its position.
  std::function<Array()> read;
};
using Entries = std::vector<Entry>;
using Match = std::optional<std::vector<const Entry*>>;

Entries entries_of_npz(const ZipReader& zip) {
  constexpr std::string_view extension = ".npy";
  Entries entries;
  for (const std::string& file : zip.names()) {
    if (!file.ends_with(extension)) continue;
    const std::string name = file.substr(0, file.size() - extension.size());
    entries.push_back(
        {name, [&zip, file, name] { return within("array", name, [&] { return read_npy(zip.read(file)); }); }});
  }
  return entries;
}

Entries entries_of_torch_save(const Bytes& bytes) {
  Entries entries;
  for (const SavedValue& value : read_torch_save(bytes)) {
    if (!value.array) continue;
    entries.push_back({value.key, [array = *value.array] {
                         return Array{array.dtype, array.sizes, array.dim_order,
                                      array.bytes.aligned_to(element_size(array.dtype))};
                       }});
  }
  return entries;
}

/// PREFIX0, PREFIX1... with none missing and none left over.
Match by_number(const Entries& entries, std::string_view prefix, std::size_t count) {
  std::vector<const Entry*> match;
  while (true) {
    const auto found = std::ranges::find(entries, fmt::format("{}{}", prefix, match.size()), &Entry::name);
    if (found == entries.end() || match.size() > count) break;
    match.push_back(&*found);
  }
  return match.size() == count ? Match(std::move(match)) : std::nullopt;
}

/// The export lowers a name's case, and calls the item "mask" of an argument "batch" batch_mask.
const Entry* entry_named(const Entries& entries, const std::string& name) {
  auto found = std::ranges::find(entries, name, [](const Entry& entry) { return lower_case(entry.name); });
  if (found != entries.end()) return &*found;
  const auto is_item = [&](const Entry& entry) { return name.ends_with("_" + lower_case(entry.name)); };
  return std::ranges::count_if(entries, is_item) == 1 ? &*std::ranges::find_if(entries, is_item) : nullptr;
}

/// As Python binds a call: those without a name first, and the rest by their names.
Match as_arguments(const Entries& entries, const WantedInputs& wanted) {
  std::vector<const Entry*> match;
  for (const Entry& entry : entries) {
    if (entry.name.empty()) match.push_back(&entry);
  }
  while (match.size() < wanted.count) {
    const auto numbered = std::ranges::find(entries, fmt::format("arr_{}", match.size()), &Entry::name);
    const Entry* next = numbered != entries.end() ? &*numbered : nullptr;
    if (next == nullptr && !wanted.names.empty()) next = entry_named(entries, wanted.names[match.size()]);
    if (next == nullptr || std::ranges::contains(match, next)) return std::nullopt;
    match.push_back(next);
  }
  const bool has_too_many = std::ranges::contains(entries, fmt::format("arr_{}", wanted.count), &Entry::name);
  return match.size() == wanted.count && !has_too_many ? Match(std::move(match)) : std::nullopt;
}

[[noreturn]] void refuse(const Entries& entries, const WantedInputs& wanted) {
  std::vector<std::string> held;
  for (const Entry& entry : entries | std::views::take(most_listed)) {
    if (!entry.name.empty()) held.push_back(entry.name);
  }
  if (const std::size_t rest = entries.size() - held.size(); rest > 0) {
    held.push_back(counted(rest, held.empty() ? "array" : "other"));
  }
  const std::string names = wanted.names.empty() ? "" : fmt::format(" ({})", listed(wanted.names));
  fail("it holds {}, and the method takes {}{}; save them in order, or as input0, input1..., or {}",
       held.empty() ? "no array" : listed(held), counted(wanted.count, "input"), names,
       wanted.names.empty() ? "run a trace, which knows their names" : "under those names");
}

std::vector<Array> read_matching(const Entries& entries, const WantedInputs& wanted) {
  Match match = by_number(entries, "input", wanted.count);
  if (!match) match = as_arguments(entries, wanted);
  if (!match && entries.size() == 1 && wanted.count == 1) match = Match({entries.data()});
  if (!match) refuse(entries, wanted);
  std::vector<Array> arrays;
  for (const Entry* entry : *match) arrays.push_back(entry->read());
  return arrays;
}

}  // namespace

bool is_saved_inputs(const Bytes& bytes) { return is_npy(bytes) || is_zip(bytes); }

std::vector<std::filesystem::path> input_files_at(const std::filesystem::path& path) {
  constexpr std::string_view extensions[] = {".npy", ".npz", ".pt", ".pth"};
  if (!exists(path)) fail("there is no such file or folder");
  if (!is_directory(path)) return {path};
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    const bool is_hidden = entry.path().filename().string().starts_with('.');
    const bool holds_inputs = std::ranges::contains(extensions, lower_case(entry.path().extension().string()));
    if (holds_inputs && !is_hidden && entry.is_regular_file()) files.push_back(entry.path());
  }
  if (files.empty()) fail("the folder holds no .npy, .npz, .pt or .pth file");
  std::ranges::sort(files);
  return files;
}

std::vector<Array> read_saved_inputs(const Bytes& bytes, const WantedInputs& wanted) {
  if (is_npy(bytes)) return read_matching({{"", [&] { return read_npy(bytes); }}}, wanted);
  if (!is_zip(bytes)) fail("it is not a .npz, a .npy or a file from torch.save");
  const ZipReader zip(bytes);
  const bool is_from_torch =
      std::ranges::any_of(zip.names(), [](const std::string& name) { return name.ends_with("/data.pkl"); });
  return read_matching(is_from_torch ? entries_of_torch_save(bytes) : entries_of_npz(zip), wanted);
}

}  // namespace dimscope
