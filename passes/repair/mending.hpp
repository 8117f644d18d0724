#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/diagnosis/detect/stored_constants.hpp"
#include "passes/diagnosis/detect/traced_compile.hpp"
#include "passes/repair/relayout.hpp"
#include "passes/repair/repair.hpp"

namespace dimscope {

/// A program with its faults mended as far as we can, before any run has verified it.
class Mending {
 public:
  Mending(const Document& document, const RepairRequest& request, Weights weights);

  /// The indices of the methods that were asked for, the default one first.
  [[nodiscard]] const std::vector<std::size_t>& chosen() const { return chosen_; }
  /// Null for a bare .pte.
  [[nodiscard]] const TracedCompile* compile_of(std::size_t method) const;
  [[nodiscard]] const Program& program() const { return program_; }
  /// A line each. Empty if there was nothing to mend.
  [[nodiscard]] const std::vector<std::string>& changes() const { return changes_; }

  /// Why the program cannot be called repaired, as far as checks can tell. `program` is ours, or ours read back.
  [[nodiscard]] std::optional<std::string> obstacle(const Program& program) const;

  /// Stores the buffers' initial values that the emitter dropped. Returns whether there were any.
  bool keep_initial_values();

 private:
  void mend_all();
  void restore(std::size_t method, const std::vector<TrueContents>& tensors, std::string_view what);
  void rewrite(std::size_t method);

  const Document& document_;
  const RepairRequest& request_;
  Weights weights_;
  std::vector<std::size_t> chosen_;
  std::vector<std::vector<TracedCompile>> compiles_;  ///< One for each method.
  Program program_;
  std::vector<std::string> changes_;
  bool keeps_initial_values_ = false;
};

}  // namespace dimscope
