#pragma once

#include <QWidget>
#include <array>

#include "model/answers/compare/judge/verdict.h"
#include "views/parts/pages/banner.h"

class QToolButton;

namespace loupe {

/// The parts of a verdict's account in a row. Each is a way in to its evidence.
class AccountBar : public QWidget {
  Q_OBJECT

public:
  AccountBar();

  /// Null while there is no verdict. The row then keeps its height, so that the page does not jump.
  void display(const Verdict* verdict, Tone toneOfVerdict);
  /// It stands where the outputs will.
  void addRunButton(QToolButton* button);
  void addButtonAtEnd(QToolButton* button);

signals:
  void partChosen(loupe::AccountPart part);

protected:
  void changeEvent(QEvent* event) override;

private:
  void paintIcons();

  std::array<QToolButton*, kAccountParts.size()> buttons_{};
  std::array<Standing, kAccountParts.size()> standings_{};
  /// A change is only as grave as the verdict: between relatives it is no fault.
  Tone toneOfChanges_ = Tone::Doubtful;
};

}  // namespace loupe
