#pragma once

#include "model/answers/diagram/diagram.h"
#include "views/parts/plot/colour_scale.h"
#include "views/parts/plot/tile_map.h"

namespace loupe {

/// Where the bytes go: a box for each role, divided among its tensors, which are its items.
class ByteTreemap : public TileMap {
  Q_OBJECT

public:
  struct Part {
    int tensor;
    double bytes;
    std::string_view dtype;
    QRect rect;
  };

  struct Role {
    QString name;
    /// The first word of its stack's name, in a model that has several.
    QString stack;
    std::vector<Part> parts;
    double bytes = 0;
    QRect rect;
  };

  struct Contents {
    CheckpointPtr checkpoint;
    std::vector<Role> roles;
    double bytes = 0;
    /// Set if the colours stand for roles, since nearly all the bytes have one dtype.
    std::shared_ptr<const diagram::Diagram> diagram;
  };

  /// It visits every tensor, so it is for a worker.
  static Contents contentsOf(const Examination& model, const TensorIds& tensors, const Work& work);

  ByteTreemap();

  void display(Contents contents, const DTypeColours& colours);
  void clear();
  QRect rectOf(int tensor) const;
  std::optional<Tile> tileAt(QPoint point) const override;

protected:
  void draw(QPainter& painter, const QRect& dirty) const override;

private:
  const std::vector<Role>& laidRoles() const;
  QColor colourOf(const Part& part) const;
  QString shareText(double bytes) const;
  void drawName(QPainter& painter, const Role& role) const;

  CheckpointPtr checkpoint_;
  DTypeColours colours_;
  std::shared_ptr<const diagram::Diagram> diagram_;
  mutable std::vector<Role> roles_;
  mutable QSize laidSize_;
  double bytes_ = 0;
};

}  // namespace loupe
