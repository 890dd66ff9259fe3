#include "model/answers/probe/model_run.h"

#include <cmath>

#include "model/base/text/text.h"

namespace loupe {

std::string Agreement::stepOf(int shownLayer) const {
  if (layer == shownLayer && place == Place::Embedding) return ProbeFiles::kEmbedding;
  if (layer == shownLayer && place == Place::Attention) return ProbeFiles::attentionOf(shownLayer);
  return ProbeFiles::outputOf(shownLayer);
}

std::string_view Agreement::name() const {
  constexpr auto kNames = std::to_array<std::string_view>({"agrees", "differs", "refused", ""});
  return kNames[static_cast<size_t>(kind)];
}

std::string ModelRun::sameTopText() const {
  // Rounding down keeps one miss from reading as 100%.
  return sameTop ? fmt::format("{}%", std::floor(1000 * *sameTop) / 10) : "";
}

std::string ModelRun::measuresText() const {
  if (!meanKl || std::isnan(*meanKl)) return {};
  return fmt::format("mean KL {}, and the same top token at {} of {}", rounded(*meanKl, 2), sameTopText(),
                     plural(std::ssize(predictions), "position"));
}

std::string ModelRun::title() const {
  constexpr auto kTitles = std::to_array<std::string_view>({"Agrees", "Differs", "Refused", "Not judged"});
  const bool isReference = hasRun() && !meanKl;
  return fmt::format("{}: {}", isReference ? "Ran" : kTitles[static_cast<size_t>(agreement.kind)],
                     agreement.reason);
}

std::string ModelRun::headline() const {
  std::vector parts{title(), measuresText(), agreement.caveat};
  std::erase(parts, "");
  return joined(parts, "; ");
}

Outputs outputsOf(const ModelRun& run, const ModelRun& reference) {
  const ModelRun& refused = reference.hasRun() ? run : reference;
  if (!refused.hasRun()) {
    const std::string name = printable(Path(refused.model->stored()->path).filename().string(), 100);
    return {.isOneRefused = reference.hasRun(),
            .reason = fmt::format("{} did not run, since {}", name, refused.agreement.reason)};
  }
  Outputs outputs{.reason = run.agreement.reason, .measures = run.measuresText()};
  if (const auto layer = run.agreement.layer) outputs.firstWrongStep = run.agreement.stepOf(*layer);
  if (run.agreement.kind == Agreement::Kind::Agrees) outputs.standing = Standing::Kept;
  if (run.agreement.kind == Agreement::Kind::Differs) outputs.standing = Standing::Changed;
  return outputs;
}

}  // namespace loupe
