#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "model/document.hpp"
#include "passes/compiler/variants.hpp"

namespace dimscope {

struct ReplayOptions {
  std::optional<Release> release;  ///< Whose passes run. By default, the document's own.
  std::string method;              ///< By default "forward", else the first.
  /// The pass to start at, as "NAME" or "NAME#2"; after it, if we have no native form of it. By default, the first
  /// pass that has a variant chosen, else the first of all.
  std::string from;
  VariantChoices variants;
};

/// Compiles one method of a document that holds graphs with the native passes. The result has a trace marked as
/// replayed and, if the replay got that far, a program. Nodes keep the ids that they have in `source`.
/// What we cannot lower ends the replay with Trace::stopped set; only bad options fail.
DocumentPtr replay(const Document& source, const ReplayOptions& options = {});

/// As open_document, but a .pt2 or a graph JSON comes back replayed.
DocumentPtr open_and_replay(const std::filesystem::path& path, const OpenOptions& options = {});

}  // namespace dimscope
