#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "passes/compiler/variants.hpp"

namespace dimscope {

/// A file, and how to look at it.
struct OpenRequest {
  std::filesystem::path path;
  std::filesystem::path baseline;  ///< A file to compare it with, if any.
  std::optional<std::filesystem::path> data;
  std::filesystem::path timings;  ///< An ETDump of its program, if any.
  std::string method;
  std::optional<Release> release;
  KernelLibrary kernels = KernelLibrary::wheel;
  LayoutRule rule = LayoutRule::label;
  VariantChoices variants;  ///< If any, the file is replayed with them and stands beside the result.
  std::string pass;
  std::string node;
  std::string view;  ///< The tab to open on.
};

/// An entry of the start page.
struct BundledExample {
  std::string group;
  std::string title;
  std::string summary;
  OpenRequest request;
};

/// Reads index.json in `folder`.
std::vector<BundledExample> read_examples(const std::filesystem::path& folder);

}  // namespace dimscope
