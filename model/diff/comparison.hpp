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
struct StepDiff {
  std::string title;  ///< "After MemoryFormatOpsPass", "The programs".
  std::string pass;   ///< The pass after which the later graph was taken, if any.
  GraphPtr before;
  GraphPtr after;
  GraphDiff diff;
  std::optional<StepId> step_before;  ///< Into the first document's steps.
  std::optional<StepId> step_after;   ///< Into the second document's.
};

/// The answer to "what changed?".
struct Comparison {
  std::string before;  ///< What was compared: a file, or a step of one.
  std::string after;
  /// Never empty. For two traces: where they part, then how they end. Otherwise there is just one.
  std::vector<StepDiff> step_diffs;
  std::string parts_at;  ///< For two traces, the first pass after which they differ. Empty if they never do.
  std::vector<std::string> remarks;
  std::filesystem::path file;  ///< That holds the later graph.

  [[nodiscard]] bool differs() const;
};

/// What one pass did, the calls inside it included.
Comparison compare_pass(const Document& document, StepId step);

/// From the graph that one step left to the graph that another left, in one trace or in two.
Comparison compare_steps(const Document& first, StepId from, const Document& second, StepId to);

/// Two traces pass by pass, two programs, or a file's last graph and a program. An empty method name means "forward",
/// else the first.
Comparison compare_documents(const Document& first, const Document& second, std::string_view method = {});

}  // namespace dimscope
