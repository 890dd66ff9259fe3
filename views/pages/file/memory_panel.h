#pragma once

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QWidget>

#include "model/answers/memory/memory_need.h"
#include "views/parts/widgets/text_line.h"

namespace loupe {

/// What llama.cpp allocates for a context, and the longest context that fits in an amount of memory.
class MemoryPanel : public QWidget {
  Q_OBJECT

public:
  MemoryPanel();

  /// It hides for a model that has neither a context nor a cache, such as a diffusion model.
  void display(CacheLayout layout);

private:
  void offerContexts();
  void showNeed();
  void showFit();
  CacheOptions options() const;

  QComboBox* context_ = new QComboBox;
  QComboBox* type_ = new QComboBox;
  QLineEdit* amount_ = new QLineEdit;
  TextLine* fit_ = new TextLine;
  TextLine* need_ = new TextLine;
  QLabel* parts_ = new QLabel;
  CacheLayout layout_;
};

}  // namespace loupe
