#pragma once

#include <QBoxLayout>
#include <QStackedWidget>
#include <vector>

#include "views/parts/pages/tabbed_page.h"

namespace loupe {

class PairPage;
class PairTable;

/// The tabs of a comparison. The first holds the selected pair, with tabs of its own, and each other one a
/// view of the whole models. Keys and menus count the pair's views first, and then those.
class ComparisonTabs : public TabbedPage {
  Q_OBJECT

public:
  /// Whether the list of pairs stands beside a view.
  enum class Room : uint8_t { BesidePairs, Whole };

  struct WholeModelTab {
    View view;
    QWidget* content;
    Room room;
  };

  /// The controls stand beside the tabs, or above them in a narrow window.
  ComparisonTabs(QWidget* controls, PairTable* table, PairPage* pair,
                 const std::vector<WholeModelTab>& others);

  /// A view of the pair or of the whole models. It does nothing if there is no such view.
  void open(View view);
  /// Brings the pair to the front, with whichever of its views was there last.
  void openPair();
  void openAt(size_t position);
  QStringList titlesOfAllViews() const;
  bool showsPair() const;
  bool showsTable() const;
  /// What has the keyboard while the list is hidden.
  QWidget& bar() const { return *tabs(); }
  QWidget& contents() const { return *stack_; }

  void setDifferingKeys(size_t count);
  /// The two tabs that need a tokenizer.
  void offerPrompts(bool areOffered);
  void offerDiagram(bool isOffered) { offerView(View::Diagram, isOffered); }

protected:
  void resizeEvent(QResizeEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

private:
  void showContent();

  QWidget* controls_;
  QBoxLayout* heading_ = new QBoxLayout(QBoxLayout::TopToBottom);
  PairTable* table_;
  PairPage* pair_;
  QStackedWidget* stack_ = new QStackedWidget;
  std::vector<Room> rooms_{Room::BesidePairs};
  bool holdsKeyboardForTable_ = false;
};

}  // namespace loupe
