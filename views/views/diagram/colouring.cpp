#include "views/views/diagram/colouring.h"

#include <QObject>
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/theme/theme.h"

namespace loupe::diagram {

QColor colourOf(Part part, const QPalette& palette) {
  // In the order of Part. Attention and feed-forward have the first two, as in the charts by layer.
  constexpr auto kCategories = std::to_array<size_t>({2, 9, 0, 1, 3, 6, 7});
  return categoryColour(kCategories[static_cast<size_t>(part)], palette);
}

std::vector<Legend::Entry> legendOfParts(const Diagram& diagram, const QPalette& palette) {
  std::set<Part> parts;
  for (const Box* box : diagram.boxes())
    if (box->kind == Box::Kind::Weights) parts.insert(box->part);
  std::vector<Legend::Entry> entries;
  entries.reserve(parts.size());
  for (const Part part : parts) entries.push_back({{colourOf(part, palette)}, qt(nameOf(part))});
  return entries;
}

Colouring colouringByDType(const CheckpointPtr& checkpoint, const QPalette& palette) {
  const DTypeColours all(*checkpoint);
  std::map<std::string_view, QColor> colours;
  for (const TensorInfo& tensor : checkpoint->tensors) colours.try_emplace(tensor.dtypeName());
  Colouring colouring;
  for (auto& [dtype, colour] : colours) {
    colour = all.of(dtype, palette);
    colouring.legend.push_back({{colour}, qt(printable(dtype, 20))});
  }
  colouring.tintOf = [checkpoint, colours](TensorId id) {
    const TensorInfo& tensor = checkpoint->tensor(id);
    // A weight outranks its bias.
    return Tint{colours.at(tensor.dtypeName()), static_cast<double>(tensor.shape.size())};
  };
  return colouring;
}

Colouring colouringBySize(const CheckpointPtr& checkpoint) {
  const auto [least, most] = std::ranges::minmax_element(checkpoint->tensors, {}, &TensorInfo::bytes);
  const auto logarithmOf = [](int64_t bytes) {
    return std::log(static_cast<double>(std::max<int64_t>(bytes, 1)));
  };
  const double low = logarithmOf(least->bytes);
  const double span = std::max(logarithmOf(most->bytes) - low, 1.0);
  const auto tintOf = [=, ramp = rampOfShares()](TensorId id) {
    const double share = (logarithmOf(checkpoint->tensor(id).bytes) - low) / span;
    return Tint{ramp.colourAt(share), share, false, share};
  };
  const QString caption = QObject::tr("A tensor's size, on a log scale");
  return {.tintOf = tintOf,
          .ramp = Legend::Ramp{caption, rampOfShares(), qt(humanBytes(least->bytes)),
                               qt(humanBytes(most->bytes))}};
}

Colouring colouringByFinding(std::shared_ptr<const PerTensor<TensorHealth>> health, const QPalette& palette) {
  const QColor error = theme::severityColour(Severity::Error, palette);
  const QColor warning = theme::severityColour(Severity::Warning, palette);
  const auto tintOf = [=, health = std::move(health)](TensorId id) {
    const std::optional<Severity> severity = (*health)[id].severity;
    if (!severity) return Tint();
    return severity == Severity::Error ? Tint{error, 2, true} : Tint{warning, 1, true};
  };
  return {.tintOf = tintOf,
          .legend = {{{error}, QObject::tr("error")},
                     {{warning}, QObject::tr("warning")},
                     {{theme::rule(palette)}, QObject::tr("neither so far")}}};
}

ColourScale rampOfShares() {
  return {{.map = ColourMap::Viridis, .range = Interval{0, 1}}, {}, false};
}

std::vector<Lead> leadsOf(const Box& box, const Colouring& colouring) {
  std::vector<Lead> leads;
  for (const auto& [layer, tensors] : box.tensorsByLayer) {
    // Among equals it is the weight, and not the bias.
    const TensorId first = tensors.front();
    Lead lead{layer, first, colouring.tintOf ? colouring.tintOf(first) : Tint()};
    for (const TensorId id : std::span(tensors).subspan(colouring.tintOf ? 1 : tensors.size()))
      if (const Tint tint = colouring.tintOf(id); tint.rank > lead.tint.rank) lead = {layer, id, tint};
    leads.push_back(lead);
  }
  return leads;
}

const Lead& foremostOf(const std::vector<Lead>& leads) {
  return *std::ranges::max_element(leads, {}, [](const Lead& lead) { return lead.tint.rank; });
}

}  // namespace loupe::diagram
