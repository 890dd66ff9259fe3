#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QWidget>

#include "model/answers/compare/report/quantise_flags.h"
#include "model/live/session/live_comparison.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// Turns the selected pairs, or a budget of bytes, into flags for llama-quantize. It hides unless the
/// converted side is a quantised GGUF.
class RequantiseBar : public QWidget {
  Q_OBJECT

public:
  explicit RequantiseBar(const LiveComparison& live);

  void setPairs(std::vector<int> pairs);

private:
  bool hasBudget() const { return !budget_->text().trimmed().isEmpty(); }
  QuantiseFlags flags() const;
  void describe();

  const LiveComparison& live_;
  std::vector<int> pairs_;
  QComboBox* type_ = new QComboBox;
  QLineEdit* budget_ = new QLineEdit;
  TextLine* cost_ = new TextLine;
  QAction* copy_;
};

}  // namespace loupe
