#pragma once

#include <string>
#include <vector>

namespace dimscope {

/// A line of Python.
struct SourceLine {
  std::string file;  ///< Empty if unknown.
  int line = 0;
  std::string function;
  std::string code;
  std::string repository_path;  ///< From the root of the script's git repository. Empty if unknown, or outside that.

  [[nodiscard]] bool known() const { return !file.empty(); }
  /// Whether it is torch's, torchao's or ExecuTorch's, and not the user's.
  [[nodiscard]] bool is_library() const;
  /// "export.py:14", or "" if unknown.
  [[nodiscard]] std::string location() const;

  bool operator==(const SourceLine&) const = default;
};

/// The innermost frame that is not torch's or ExecuTorch's own, else the innermost. Frames come outermost first.
SourceLine users_frame(const std::vector<SourceLine>& frames);

}  // namespace dimscope
