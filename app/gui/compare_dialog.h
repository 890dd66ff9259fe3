#pragma once

#include <QDialog>

class QGridLayout;
class QLineEdit;

namespace loupe {

/// Asks for two models. No dialog of the desktop takes both files and folders, so each side has a button for
/// either, and a field that also takes an address.
class CompareDialog : public QDialog {
  Q_OBJECT

public:
  /// `first` may be empty. The choosing starts in `folder`, and shows the files that `filter` names.
  CompareDialog(QWidget* parent, const QString& first, QString folder, QString filter);

signals:
  void chosen(const QString& a, const QString& b);

private:
  QLineEdit* addSide(QGridLayout* grid, const QString& caption);
  void take(const QString& path, QLineEdit* side);

  QString folder_;
  QString filter_;
};

}  // namespace loupe
