#include "views/pages/file/structure_panel.h"

#include <unordered_map>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "views/parts/theme/theme.h"

namespace loupe {
namespace {

struct MarkedBase {
  std::shared_ptr<const diagram::Diagram> diagram;
  /// For each targeted weight, the number of its target.
  std::map<TensorId, size_t> targets;
};

/// Null for a projector, which has a fit too.
const AdapterFit* fitOfAdapter(const LiveHealth& health) {
  const std::optional<AdapterFit>& fit = health.fit();
  return fit && health.examination()->adapter ? &*fit : nullptr;
}

MarkedBase markTargets(const AdapterFit& fit, const Work& work) {
  MarkedBase base{
      std::make_shared<const diagram::Diagram>(diagram::diagramOf(examine(fit.base, work), work))};
  std::unordered_map<std::string_view, size_t> targetsByName;
  for (size_t target = 0; target < fit.matches.size(); ++target) {
    targetsByName.emplace(fit.matches[target].baseName, target);
    for (const WeightPiece& piece : fit.matches[target].pieces)
      targetsByName.emplace(piece.tensor->name, target);
  }
  const Checkpoint& checkpoint = *base.diagram->checkpoint;
  for (const TensorId id : checkpoint.allTensors())
    if (const auto found = targetsByName.find(checkpoint.tensor(id).name); found != targetsByName.end())
      base.targets[id] = found->second;
  return base;
}

diagram::Colouring colouringByTarget(const MarkedBase& base, const AdapterFit& fit, const QPalette& palette) {
  const QColor ofFit = theme::accent(palette);
  const QColor ofMisfit = theme::severityColour(Severity::Error, palette);
  std::map<TensorId, diagram::Tint> tints;
  for (const auto& [id, target] : base.targets) {
    const bool isMisfit = fit.matches[target].status == AdapterFit::Status::WrongShape;
    tints[id] = isMisfit ? diagram::Tint{ofMisfit, 2, true} : diagram::Tint{ofFit, 1, true};
  }
  diagram::Colouring colouring{
      .tintOf = [tints](TensorId id) { return tints.contains(id) ? tints.at(id) : diagram::Tint(); },
      .legend = {{{ofFit}, StructurePanel::tr("the adapter changes it")}}};
  if (fit.hasMisfits())
    colouring.legend.push_back({{ofMisfit}, StructurePanel::tr("its update has another shape")});
  return colouring;
}

}  // namespace

StructurePanel::StructurePanel(JobQueue& jobs) : drawing_(jobs) {
  connect(this, &DiagramView::tensorClicked, this, &StructurePanel::open);
}

void StructurePanel::follow(const LiveHealth* health) {
  const AdapterFit* fit = health ? fitOfAdapter(*health) : nullptr;
  ModelPtr wanted = health ? health->model() : nullptr;
  if (fit) wanted = fit->base;
  const size_t findings = health ? health->findings().size() : 0;
  if (std::exchange(findings_, findings) != findings && wanted == drawn_) recolour();
  if (wanted == drawn_) return;

  drawn_ = wanted;
  targets_.reset();
  drawing_.abandon();
  clear();
  if (!wanted) return;
  if (fit) return drawBase(*health, *fit);
  drawing_.start(
      [examined = health->examination()](const Work& work) {
        return std::make_shared<const diagram::Diagram>(diagram::diagramOf(*examined, work));
      },
      [this, health](std::shared_ptr<const diagram::Diagram> drawn) {
        const auto byFinding = [this, health] {
          return diagram::colouringByFinding(health->tensors(), palette());
        };
        display(std::move(drawn), tr("How it is built"), {tr("Finding"), byFinding});
      });
}

void StructurePanel::drawBase(const LiveHealth& health, const AdapterFit& fit) {
  drawing_.start([fit](const Work& work) { return markTargets(fit, work); },
                 [this, fit, examined = health.examination()](const MarkedBase& base) {
                   std::map<TensorId, TensorId>& targets = targets_.emplace();
                   for (const auto& [id, target] : base.targets)
                     if (const auto& adapter = examined->adapter; adapter && target < adapter->targets.size())
                       if (const std::optional<TensorId> factor = adapter->targets[target].down)
                         targets[id] = *factor;
                   const auto byTarget = [=, this] { return colouringByTarget(base, fit, palette()); };
                   display(base.diagram, tr("Where it changes its base"), {tr("Target"), byTarget, true});
                 });
}

void StructurePanel::open(TensorId tensor) {
  if (!targets_) return emit locationWanted({.tensorId = tensor});
  if (const auto found = targets_->find(tensor); found != targets_->end())
    emit locationWanted({.tensorId = found->second});
}

}  // namespace loupe
