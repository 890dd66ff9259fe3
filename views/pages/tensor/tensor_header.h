#pragma once

#include <QBoxLayout>
#include <QCheckBox>
#include <QWidget>

#include "model/answers/analysis/statistics.h"
#include "model/base/tensor/checkpoint.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// A tensor's name, its place in the file, and its statistics.
class TensorHeader : public QWidget {
  Q_OBJECT

public:
  TensorHeader();

  /// Beside the name.
  void addTools(QWidget* tools);
  void setTensor(const Checkpoint& checkpoint, const TensorInfo& tensor);
  void setStatistics(const Statistics& statistics);
  /// Stands where the statistics would.
  void setRemark(const QString& remark);

  /// Offers the switch between a packed weight and its codes, or hides it.
  void offerCodes(bool isOffered);
  bool wantsCodes() const;
  void setWantsCodes(bool wantsCodes);

signals:
  void codesToggled();

private:
  QHBoxLayout* firstLine_ = new QHBoxLayout;
  TextLine* name_ = new TextLine;
  TextLine* geometry_ = new TextLine;
  TextLine* storage_ = new TextLine;
  TextLine* statistics_ = new TextLine;
  QCheckBox* codes_ = new QCheckBox(tr("Raw codes"));
  QString caveat_;
};

}  // namespace loupe
