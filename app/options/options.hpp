#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/base/target.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"

namespace dimscope {

enum class Subcommand : std::uint8_t { window, info, check, run, accuracy, diff, replay, fix, reduce };

/// The command line. A path or a name that was not given is empty.
struct Options {
  Subcommand command = Subcommand::window;
  std::vector<std::filesystem::path> files;

  std::string method;
  std::optional<Release> release;
  KernelLibrary kernels = KernelLibrary::wheel;
  LayoutRule rule = LayoutRule::label;
  std::optional<std::filesystem::path> data;
  bool json = false;
  std::optional<std::vector<std::string>> allowed;  ///< --allow-unchecked: its names, or none to allow everything.
  std::filesystem::path report;

  std::string pass;
  std::string from;
  std::string to;
  std::string select;
  std::string view;
  std::filesystem::path screenshot;

  std::vector<std::filesystem::path> calls;  ///< --inputs: one file for each call.
  std::vector<std::string> inputs;           ///< --input: one file for each argument of one call.
  std::filesystem::path outputs;
  bool keep_going = false;
  std::optional<double> least_sqnr;
  std::filesystem::path etdump;
  std::filesystem::path debug_buffer;

  std::vector<std::string> variants;
  std::filesystem::path trace;
  std::filesystem::path emit;

  /// The release is the one given, else the document's own.
  [[nodiscard]] Target target_for(const Document& document) const;
  /// Whether the user accepts that this goes unchecked.
  [[nodiscard]] bool allows(const Observation& unchecked) const;
  [[nodiscard]] OpenOptions open_options() const { return {.data = data, .release = release}; }
};

enum class ExitStatus : std::uint8_t { ok = 0, found = 1, cannot_proceed = 2, unknown = 3 };

/// The options; or, once help, the version or a usage error has been printed, the status to exit with.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace dimscope
