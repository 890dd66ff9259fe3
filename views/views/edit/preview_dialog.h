#pragma once

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPlainTextEdit>
#include "model/live/session/job_queue.h"

namespace loupe {

/// Controls, and below them what accepting would do, or why it cannot be done. It can be accepted only in the
/// first case. It deletes itself when it closes.
class PreviewDialog : public QDialog {
  Q_OBJECT

public:
  /// Runs on a worker, and gives printable lines or throws an Error.
  using Preview = std::function<std::vector<std::string>(const Work&)>;

  PreviewDialog(QWidget* parent, JobQueue& jobs, const QString& title, const QString& acceptText);

  /// With no caption, the control takes the whole width.
  void addRow(const QString& caption, QWidget* control, const QString& toolTip);
  /// Gives a large control the room that the preview would otherwise take.
  void addMainControl(QWidget* control);
  QDialogButtonBox& buttons() const { return *buttons_; }

  void preview(Preview preview);
  /// For when there is nothing to accept yet.
  void showHint(const QString& hint);
  /// Waits for a preview that is under way.
  void accept() override;

private:
  void showOutcome(const QString& text, const QColor& colour, bool isAcceptable);

  QVBoxLayout* column_ = new QVBoxLayout(this);
  QFormLayout* form_ = new QFormLayout;
  QPlainTextEdit* outcome_ = new QPlainTextEdit;
  QDialogButtonBox* buttons_ = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  JobSlot previewing_;
  bool isAccepting_ = false;
};

}  // namespace loupe
