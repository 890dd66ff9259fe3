#pragma once

namespace loupe {

class SliceCanvas;

/// Makes three canvases of one size zoom, pan and point together, and gives the first two one colour scale.
void linkCanvases(SliceCanvas& a, SliceCanvas& b, SliceCanvas& difference);

}  // namespace loupe
