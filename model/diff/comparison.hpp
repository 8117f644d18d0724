#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/diff/diff.hpp"
#include "model/document.hpp"

namespace dimscope {

/// Two graphs and what differs between them.
struct StageDiff {
  std::string title;  ///< "After MemoryFormatOpsPass", "The programs".
  std::string pass;   ///< The pass after which the later graph was taken, if any.
  GraphPtr before;
  GraphPtr after;
  GraphDiff diff;
  std::optional<std::size_t> step_before;  ///< Into the first document's steps.
  std::optional<std::size_t> step_after;   ///< Into the second document's.
};

/// The answer to "what changed?".
struct Comparison {
  std::string before;  ///< What was compared: a file, or a stage of one.
  std::string after;
  /// Never empty. For two traces: where they part, then how they end. Otherwise there is just one.
  std::vector<StageDiff> stages;
  std::string parts_at;  ///< For two traces, the first pass after which they differ. Empty if they never do.
  std::vector<std::string> remarks;

  [[nodiscard]] bool differs() const;
};

/// What one pass did, the calls inside it included.
Comparison compare_pass(const Document& document, std::size_t step);

/// From the graph that one step left to the graph that another left, in one trace or in two.
Comparison compare_stages(const Document& first, std::size_t from, const Document& second, std::size_t to);

/// Two traces pass by pass, two programs, or a file's last graph and a program. An empty method name means "forward",
/// else the first.
Comparison compare_documents(const Document& first, const Document& second, std::string_view method = {});

}  // namespace dimscope
