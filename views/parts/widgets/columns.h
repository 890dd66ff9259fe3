#pragma once

#include <QObject>
#include <optional>

class QMenu;
class QTreeView;

namespace loupe {

class Setting;

/// What the user has chosen for a tree's columns: which show, how wide, and which one sorts. It is all
/// remembered, and on menus, so that the keyboard reaches it.
class Columns : public QObject {
  Q_OBJECT

public:
  /// `titles` name the columns in the menus and in the stored settings. A second line, if any, is the stored
  /// name.
  Columns(QTreeView* tree, const QString& key, const QStringList& titles);

  /// Unless the user has sized the column.
  void suggestWidth(int column, int width);
  /// Shows the first groups of columns that fit, so that the edge cuts no number short. What the user has
  /// shown, sized, sorted by or hidden stays so.
  void fitInto(int width, const std::vector<std::vector<int>>& groups);
  /// Two columns say the same in two ways, so the second shows only in place of the first, or by choice.
  void makeAlternatives(int first, int second);
  /// What these take together, of those that show if there is room.
  int widthOf(const std::vector<int>& columns) const;
  /// A column with nothing to show is hidden, whatever was chosen.
  void setEmpty(int column, bool isEmpty);
  bool isEmpty(int column) const { return columns_[column].isEmpty; }

signals:
  /// The user has changed what shows, or asked for the usual widths.
  void refitWanted();

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  struct Column {
    QString title;
    QString key;
    std::optional<int> chosenWidth;
    std::optional<bool> chosenShown;
    int suggestedWidth = 0;
    bool fits = true;
    bool isEmpty = false;
    bool isSorted = false;
    std::optional<int> alternative;
    bool isSecondChoice = false;

    int width() const { return chosenWidth.value_or(suggestedWidth); }
    /// Whether the user has asked for it, or against it, in any way.
    bool isDecided() const { return chosenShown || chosenWidth || isSorted; }
    bool isWanted() const { return !isEmpty && chosenShown.value_or(true); }
    bool isShown() const { return isWanted() && (fits || isDecided()); }
  };

  /// Whether it takes a part of the room that is not given to the columns which the user has decided on.
  bool showsIfItFits(const Column& column) const;
  void choose(int column, bool isShown);
  void fillChoiceMenu();
  void fillSortMenu();
  void apply(int column);
  void restore(const QStringList& choices);
  void restoreSorting(const QString& choice);
  void store();
  int numberOf(const QString& title) const;

  QTreeView* tree_;
  std::vector<Column> columns_;
  QMenu* choiceMenu_;
  QMenu* sortMenu_;
  Setting* setting_;
  bool isDragging_ = false;
};

}  // namespace loupe
