#pragma once

#include <QWidget>

namespace loupe {

/// What the window shows while no file is open.
class StartPage : public QWidget {
  Q_OBJECT

public:
  explicit StartPage(QWidget* parent = nullptr);

signals:
  void filesWanted();
  void folderWanted();
  void sampleWanted();
};

}  // namespace loupe
