#pragma once

#include <QWidget>

#include "model/analysis/statistics.h"
#include "model/tensor/checkpoint.h"

class QCheckBox;

namespace loupe {

class TextLine;

/// A tensor's name, its place in the file, and its statistics.
class TensorHeader : public QWidget {
  Q_OBJECT

public:
  explicit TensorHeader(QWidget* parent = nullptr);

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
  TextLine* name_;
  TextLine* geometry_;
  TextLine* storage_;
  TextLine* statistics_;
  QCheckBox* codes_;
  QString caveat_;
};

}  // namespace loupe
