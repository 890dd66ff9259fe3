#pragma once

#include <QComboBox>
#include <QLabel>
#include <QWidget>

#include "model/answers/health/examination.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// What people ask first of a language model: its context, quantisation, special tokens and template, and the
/// memory that it needs.
class SummaryPanel : public QWidget {
  Q_OBJECT

public:
  SummaryPanel();

  void display(const Examination& examined);

private:
  void showMemory();

  QLabel* lines_;
  QWidget* memoryRow_ = new QWidget;
  QComboBox* context_ = new QComboBox;
  TextLine* memory_ = new TextLine;
  int64_t weightBytes_ = 0;
  int64_t bytesPerToken_ = 0;
};

}  // namespace loupe
