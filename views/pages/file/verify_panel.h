#pragma once

#include <QLabel>
#include <QPushButton>
#include <QWidget>

#include "views/parts/widgets/text_line.h"

namespace loupe {

class LiveHealth;

/// Verifies a model's files on request, and shows the SHA-256 of each.
class VerifyPanel : public QWidget {
  Q_OBJECT

public:
  VerifyPanel();

  /// Call it again whenever the health changes. Null lets go of it.
  void display(LiveHealth* health);

private:
  void copyHash(const QString& number) const;

  QPushButton* verify_ = new QPushButton(tr("Verify"));
  TextLine* verdict_ = new TextLine;
  QLabel* hashes_;
  LiveHealth* health_ = nullptr;
};

}  // namespace loupe
