#include "passes/diagnosis/accuracy_check.hpp"

#include <utility>

#include "passes/diagnosis/wording/accuracy_words.hpp"
#include "passes/snapshots/graph_traits.hpp"

namespace dimscope {

AccuracyReport check_accuracy(const TracedCompile* compile, const Target* device, const AccuracyRequest& request,
                              const Study::Progress& progress) {
  const bool is_asked = request.least_sqnr || request.ranks_layers;
  if (compile == nullptr && !is_asked) return {};
  try {
    if (compile == nullptr) throw CannotJudge("only a trace holds the float model");
    if (!random_draws(compile->audit.snapshot(compile->audit.last_snapshot())).empty()) {
      if (!is_asked) return {};
      throw CannotJudge("it draws random numbers");
    }
    std::optional<Accuracy> accuracy = judge_accuracy(*compile, device, request, progress);
    if (!accuracy) return {};
    return {{word(*accuracy, compile->audit)}, std::make_shared<const Accuracy>(*std::move(accuracy))};
  } catch (const CannotJudge& obstacle) {
    const std::string message = fmt::format("we cannot tell what quantization costs this model: {}", obstacle.what());
    if (is_asked) return {{{left_unchecked(unchecked::accuracy, message)}}};
    return {{{{.kind = FindingKind::value_changed, .severity = Severity::note, .message = message}}}};
  }
}

}  // namespace dimscope
