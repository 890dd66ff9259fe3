#pragma once

#include <QLabel>
#include <QWidget>

#include "model/answers/health/examination.h"

namespace loupe {

class MemoryPanel;

/// What people ask first of a language model: its context, quantisation, special tokens and template, and the
/// memory that it needs.
class SummaryPanel : public QWidget {
  Q_OBJECT

public:
  SummaryPanel();

  void display(const Examination& examined);

private:
  QLabel* lines_;
  MemoryPanel* memory_;
};

}  // namespace loupe
