#pragma once

#include <QPushButton>
#include <QTextBrowser>
#include <set>

#include "model/base/tensor/finding.h"
#include "views/parts/pages/view.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

class Html;

/// All that has been found, grouped, with what to do about it. A link leads to the tensor, the key or the
/// token at fault.
class FindingsView : public FileView {
  Q_OBJECT

public:
  FindingsView();

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  void list();
  Html entryFor(const FindingGroup& group) const;
  Html nameIn(const Finding& finding) const;
  Html linksOf(const Finding& finding, bool hasFix) const;
  void chooseTextModel();
  size_t numberOf(const Finding& finding) const;
  void open(const QUrl& link);

  TextLine* coverage_ = new TextLine;
  QPushButton* scan_ = new QPushButton(tr("Scan All Values"));
  QPushButton* fit_ = new QPushButton(tr("Fit to a Text Model…"));
  QTextBrowser* page_;
  StatePane* pane_ = new StatePane(page_);
  LiveHealth* health_ = nullptr;
  bool isOfAPart_ = false;
  QMetaObject::Connection following_;
  /// The groups that show all their members, by the text of the first.
  std::set<std::string> unfolded_;
};

}  // namespace loupe
