#pragma once

#include <QDialog>

#include "model/answers/compare/results/comparison.h"
#include "model/live/session/job_queue.h"

class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace loupe {

/// Asks for a rank and a folder, saves B - A there as an adapter, and says how much of the change that holds.
class LoraDialog : public QDialog {
  Q_OBJECT

public:
  LoraDialog(Comparison comparison, JobQueue& jobs, QWidget* parent);

private:
  void chooseFolder();
  void save();
  void showOutcome(const QString& text, bool mayTryAgain);

  std::shared_ptr<const Comparison> comparison_;
  QSpinBox* rank_;
  QLineEdit* folder_;
  QLabel* outcome_;
  QPushButton* save_ = nullptr;
  QPushButton* close_ = nullptr;
  JobSlot saving_;
};

}  // namespace loupe
