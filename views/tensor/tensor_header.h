#pragma once

#include <QWidget>

#include "model/analysis/statistics.h"
#include "model/tensor/checkpoint.h"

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

private:
  TextLine* name_;
  TextLine* geometry_;
  TextLine* storage_;
  TextLine* statistics_;
};

}  // namespace loupe
