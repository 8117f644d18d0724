#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/base/target.hpp"
#include "model/document.hpp"
#include "model/finding.hpp"

namespace dimscope {

/// What a user would ask of a program first. The figures are absent for a compile that gave none.
struct Digest {
  Verdict verdict = Verdict::unknown;
  std::optional<std::uint64_t> partitions;
  std::optional<std::uint64_t> bytes;  ///< Of the .pte.
  std::optional<std::uint64_t> planned_bytes;
  std::set<std::string> operators;  ///< That the runtime must link.
};

/// Two programs or compiles, side by side.
struct DiffOverview {
  Digest before;
  Digest after;
  std::vector<std::string> operators_added;
  std::vector<std::string> operators_removed;
  std::optional<bool> outputs_agree;
  std::string outputs;  ///< That in words, with the reason.
};

struct Contender {
  const Document& document;
  Target target;
};

/// Runs both on the first one's inputs. Absent unless each is a program or a compile.
std::optional<DiffOverview> overview_of(const Contender& before, const Contender& after, const std::string& method);

}  // namespace dimscope
