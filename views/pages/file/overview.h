#pragma once

#include <QWidget>

#include "model/live/session/job_queue.h"
#include "views/pages/file/byte_strip.h"
#include "views/pages/file/byte_treemap.h"
#include "views/pages/file/diffusion_panel.h"
#include "views/pages/file/structure_panel.h"
#include "views/pages/file/summary_panel.h"
#include "views/pages/file/verify_panel.h"
#include "views/parts/pages/view.h"
#include "views/parts/plot/legend.h"

class QLabel;

namespace loupe {

/// Whether a checkpoint is sound, and what it or a group of its tensors is made of.
class Overview : public FileView {
  Q_OBJECT

public:
  explicit Overview(Session& session);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  struct Breakdown;

  void showBreakdown(Breakdown breakdown);

  QLabel* errors_;
  QLabel* soundness_;
  SummaryPanel* summary_ = new SummaryPanel;
  DiffusionPanel* diffusion_;
  StructurePanel* structure_;
  VerifyPanel* verify_ = new VerifyPanel;
  QLabel* types_;
  ByteTreemap* treemap_ = new ByteTreemap;
  Legend* treemapLegend_ = new Legend;
  /// Holds what is of the whole checkpoint, and so is hidden for a group.
  QWidget* filePart_ = new QWidget;
  ByteStrip* strip_ = new ByteStrip;
  Legend* stripLegend_ = new Legend;
  QLabel* facts_;
  LiveHealth* health_ = nullptr;
  bool isWhole_ = false;
  JobSlot counting_;
};

}  // namespace loupe
