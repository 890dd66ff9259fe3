#pragma once

#include <QCoreApplication>

#include "model/answers/merge/update_sizes.h"
#include "views/parts/plot/legend.h"

namespace loupe {

/// "1.2%" of the base weight, or without a base the root mean square itself.
QString updateSizeText(const UpdateSize& size);

/// How a map shows each of an adapter's targets.
class UpdateColours {
  Q_DECLARE_TR_FUNCTIONS(UpdateColours)

public:
  /// The sizes are null until they have been measured.
  UpdateColours(const Adapter& adapter, std::shared_ptr<const std::vector<UpdateSize>> sizes,
                std::vector<bool> faults);

  std::optional<double> measureOf(int target) const;
  QString textOf(double measure) const;
  /// Of several in one cell, the one that it stands for.
  int representativeOf(std::span<const int> targets) const;
  Swatch swatchFor(std::optional<double> measure, const QPalette& palette) const;
  Swatch swatchOf(int target, const QPalette& palette) const;
  QString describe(int target) const;
  void explainIn(Legend& legend) const;

private:
  std::vector<std::string> names_;
  std::shared_ptr<const std::vector<UpdateSize>> sizes_;
  bool isRelative_ = false;
  std::vector<bool> faults_;
  ColourScale scale_;
};

using UpdateColoursPtr = std::shared_ptr<const UpdateColours>;

}  // namespace loupe
