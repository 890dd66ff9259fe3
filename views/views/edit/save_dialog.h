#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include "model/writing/save/save_plan.h"
#include "views/views/edit/preview_dialog.h"

namespace loupe {

/// Asks where and how to save a copy, and lists the files that it would make.
class SaveDialog : public PreviewDialog {
  Q_OBJECT

public:
  /// `further` edits are made for this copy alone.
  SaveDialog(QWidget* parent, JobQueue& jobs, std::shared_ptr<const EditedModel> edited, Edits further,
             const QString& path);

  /// For a worker. It throws an Error if the choices cannot be followed.
  std::function<SavePlan(const Work&)> planner() const;

private:
  void browse();
  void refresh();
  void copyCommand();
  Edits allEdits() const;
  /// Throws an Error if the size is none.
  SaveOptions options() const;

  std::shared_ptr<const EditedModel> edited_;
  Edits further_;
  QString folder_;
  QLineEdit* path_ = new QLineEdit;
  QComboBox* shards_ = new QComboBox;
  QLineEdit* size_ = new QLineEdit("5G");
  QCheckBox* unpacks_ = new QCheckBox(tr("Unpack quantised weights to F32"), this);
  QCheckBox* allowsOverflow_ = new QCheckBox(tr("Allow overflow to infinity"), this);
  QCheckBox* replaces_ = new QCheckBox(tr("Replace an older output"), this);
  QCheckBox* verifies_ = new QCheckBox(tr("Read the data back and compare it"), this);
  QPushButton* copy_;
};

}  // namespace loupe
