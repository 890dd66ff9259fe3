#pragma once

#include <set>

#include "model/tensor/finding.h"
#include "views/pages/view.h"

class QPushButton;
class QTextBrowser;

namespace loupe {

class Html;
class StatePane;
class TextLine;

/// All that has been found, grouped, with what to do about it. A tensor's name leads to the fault.
class FindingsView : public FileView {
  Q_OBJECT

public:
  explicit FindingsView(QWidget* parent = nullptr);

  void display(LiveHealth& health, const TensorIds& tensors) override;
  void follow() override;
  void suspend() override;

private:
  void list();
  Html entryFor(const FindingGroup& group) const;
  Html nameIn(const Finding& finding) const;
  size_t numberOf(const Finding& finding) const;
  void open(const QUrl& link);

  TextLine* coverage_;
  QPushButton* scan_;
  QTextBrowser* page_;
  StatePane* pane_;
  LiveHealth* health_ = nullptr;
  bool isOfAPart_ = false;
  QMetaObject::Connection following_;
  /// The groups that show all their members, by the text of the first.
  std::set<std::string> unfolded_;
};

}  // namespace loupe
