#pragma once

#include <QComboBox>
#include <QWidget>

#include "model/answers/compare/report/quantise_flags.h"
#include "model/live/session/live_comparison.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// Turns the selected pairs into flags for llama-quantize. It hides while they have no quantised GGUF tensor.
class RequantiseBar : public QWidget {
  Q_OBJECT

public:
  explicit RequantiseBar(const LiveComparison& live);

  void setPairs(std::vector<int> pairs);

private:
  QuantiseFlags flags() const;
  void describe();

  const LiveComparison& live_;
  std::vector<int> pairs_;
  QComboBox* type_ = new QComboBox;
  TextLine* cost_ = new TextLine;
  QAction* copy_;
};

}  // namespace loupe
