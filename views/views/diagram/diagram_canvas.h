#pragma once

#include "views/parts/plot/tile_map.h"
#include "views/views/diagram/scene_painting.h"

namespace loupe {

/// A diagram at some zoom. It is as large as its picture. A click on a frame opens or closes it.
class DiagramCanvas : public TileMap {
  Q_OBJECT

public:
  DiagramCanvas();

  /// Null clears it.
  void display(std::shared_ptr<const diagram::Diagram> shown);
  void setColouring(diagram::Colouring colouring);
  const diagram::Scene& scene() const { return picture_.scene; }

  double zoom() const { return zoom_; }
  void setZoom(double zoom);
  /// Of the box that holds the tensor. Empty if its frame is closed.
  QRect rectOf(TensorId tensor) const;
  std::optional<Tile> tileAt(QPoint point) const override;
  /// The whole picture, with no zoom.
  void paintWhole(QPainter& painter) const;

signals:
  void tensorClicked(loupe::TensorId tensor);
  /// A frame has opened or closed, or there is another diagram.
  void sceneChanged();
  /// In steps, of which a positive one goes in.
  void zoomWanted(int steps);

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;
  std::optional<Tile> tileToward(const QRect& from, QPoint step) const override;
  void wheelEvent(QWheelEvent* event) override;

private:
  void layOut();
  void toggle(size_t frame);
  QRect zoomed(const QRectF& rect) const;
  Tile tileOf(const diagram::Frame& frame) const;
  Tile tileOf(const diagram::PlacedBox& placed, std::optional<QPointF> pointer) const;
  QString describe(const diagram::Box& box, const diagram::Lead& lead) const;

  std::shared_ptr<const diagram::Diagram> diagram_;
  diagram::Fonts fonts_{font()};
  diagram::OpenSections open_;
  diagram::Colouring colouring_;
  diagram::Picture picture_;
  double zoom_ = 1;
};

}  // namespace loupe
