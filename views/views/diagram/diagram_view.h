#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QScrollArea>

#include "views/parts/export/offers.h"
#include "views/parts/widgets/text_line.h"
#include "views/views/diagram/diagram_canvas.h"

namespace loupe {

/// A model's diagram with its figures, controls and legend. It is as tall as the diagram, so a page scrolls
/// it.
class DiagramView : public QWidget {
  Q_OBJECT

public:
  /// A colouring that only the page knows. It is made anew when it is chosen, and by `recolour`.
  struct PageColouring {
    QString name;
    std::function<diagram::Colouring()> make;
    /// Then it stands first, and is chosen.
    bool leads = false;
  };

  /// Fitting it to the width enlarges it no further than `largestFit`.
  explicit DiagramView(double largestFit = 1);

  /// With no diagram, or an empty one, the view hides.
  void display(std::shared_ptr<const diagram::Diagram> shown, const QString& title,
               const PageColouring& ofPage);
  void clear() { display(nullptr, {}, {}); }
  void recolour();

signals:
  void tensorClicked(loupe::TensorId tensor);

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void changeEvent(QEvent* event) override;

private:
  void addZoomButtons(QHBoxLayout& row);
  /// With 0 steps, it fits the width again.
  void zoomBy(int steps);
  void fit();
  ExportFormats exports() const;

  std::shared_ptr<const diagram::Diagram> diagram_;
  PageColouring ofPage_;
  double largestFit_;
  /// Nothing while the picture is fitted to the width.
  std::optional<double> chosenZoom_;
  TextLine* title_ = new TextLine;
  TextLine* figures_ = new TextLine;
  TextLine* overflow_ = new TextLine;
  TextLine* bands_ = new TextLine;
  TextLine* caveat_ = new TextLine;
  QComboBox* colouring_ = new QComboBox;
  QScrollArea* area_ = new QScrollArea;
  DiagramCanvas* canvas_ = new DiagramCanvas;
  Legend* legend_ = new Legend;
};

}  // namespace loupe
