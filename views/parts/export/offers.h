#pragma once

#include <QModelIndex>
#include <QWidget>
#include <functional>
#include <iosfwd>

#include "model/base/work/work.h"

/// What a widget has to copy or export. It keeps its offers as children, where the window's menus find them.
class QAbstractItemView;

namespace loupe {

struct Copy {
  QString title;
  QString text;
};
using Copies = std::vector<Copy>;

/// Set on a list's own action that copies, so that menus put it with the other copies.
inline constexpr const char* kCopiesProperty = "copies";

/// Set on a list that leaves out columns for lack of room: the numbers of all that it would show.
inline constexpr const char* kWantedColumnsProperty = "wantedColumns";

class CopyOffer : public QObject {
  Q_OBJECT

public:
  CopyOffer(QWidget* owner, std::function<Copies()> copies) : QObject(owner), copies_(std::move(copies)) {}

  Copies copies() const { return copies_(); }

private:
  std::function<Copies()> copies_;
};

struct ExportFormat {
  QString suffix;
  /// Runs on a worker, so it must own all that it uses.
  std::function<void(std::ostream&, const Work&)> write;
};
using ExportFormats = std::vector<ExportFormat>;

struct ExportName {
  QString noun;              ///< completes "Export"
  QString fileLabel = noun;  ///< tells its file from the page's other exports
};

class ExportOffer : public QObject {
  Q_OBJECT

public:
  ///  `prepare` takes what is on display now, or throws an Error.
  ExportOffer(QWidget* owner, ExportName name, std::function<ExportFormats()> prepare,
              std::function<bool()> isPossible = {});

  const ExportName& name() const { return name_; }
  void setName(const ExportName& name) { name_ = name; }
  const QWidget& owner() const;
  bool isOffered() const;
  ExportFormats prepare() const { return prepare_(); }

private:
  ExportName name_;
  std::function<ExportFormats()> prepare_;
  std::function<bool()> isPossible_;
};

/// Says what a page shows. Exports from within it are named and captioned by that.
void setTopic(QWidget& page, const QString& topic);
/// Those of the pages around a widget, the outermost first.
QStringList topicsAround(const QWidget& widget);

/// The cell's text in full, where the view may shorten or round it.
QString wholeText(const QModelIndex& cell);
/// The columns that the view shows, or would if it had the room.
std::vector<int> shownColumns(const QAbstractItemView& view);
/// The current row with tabs between its cells, which a spreadsheet will not run.
QString currentRowText(const QAbstractItemView& view);
/// Offers the current cell and the current row.
void offerCellAndRow(QAbstractItemView* view);

/// Workers call `textAt`, so it must own what it uses.
ExportFormat csvTable(QStringList headings, int rows, std::function<QString(int row, int column)> textAt);

}  // namespace loupe
