#pragma once

#include <QWidget>
#include <array>

#include "model/answers/compare/judge/verdict.h"

class QToolButton;

namespace loupe {

/// The parts of a verdict's account in a row. Each is a way in to its evidence.
class AccountBar : public QWidget {
  Q_OBJECT

public:
  AccountBar();

  /// Null while there is no verdict. The row then keeps its height, so that the page does not jump.
  void display(const Verdict* verdict);
  /// It stands where the outputs will.
  void addRunButton(QToolButton* button);

signals:
  void partChosen(loupe::AccountPart part);

protected:
  void changeEvent(QEvent* event) override;

private:
  void paintIcons();

  std::array<QToolButton*, kAccountParts.size()> buttons_{};
  std::array<Standing, kAccountParts.size()> standings_{};
  /// Their changes are no faults.
  bool isOfRelatives_ = false;
};

}  // namespace loupe
