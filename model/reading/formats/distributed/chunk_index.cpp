#include "model/reading/formats/distributed/chunk_index.h"

#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/pytorch/pickle.h"
#include "model/reading/formats/validation.h"

namespace loupe {

class ChunkIndex::Reader {
public:
  explicit Reader(ChunkIndex& index) : index_(index) {}

  void read(const pickle::Value& root) {
    const pickle::Object* entries =
        pickle::asObject(attribute(root, "state_dict_metadata"), pickle::Kind::Dict);
    if (!entries) throw Error("it has no state_dict_metadata, so it lists no tensors");
    for (size_t i = 0; i + 1 < entries->items.size(); i += 2)
      addEntry(pickle::textOf(entries->items[i]), entries->items[i + 1]);
    const pickle::Object* places = pickle::asObject(attribute(root, "storage_data"), pickle::Kind::Dict);
    for (size_t i = 0; places && i + 1 < places->items.size(); i += 2)
      addPlace(places->items[i], places->items[i + 1]);
  }

private:
  static pickle::Value attribute(const pickle::Value& record, std::string_view name) {
    const pickle::Object* object = pickle::asObject(record, pickle::Kind::Instance);
    return object ? pickle::lookUp(object->state, name) : pickle::Value();
  }

  static Shape sizesIn(const pickle::Value& record, std::string_view name) {
    std::optional<Shape> sizes = pickle::integersOf(attribute(record, name));
    if (!sizes) throw Error("it has a tensor or a chunk with no readable '{}'", name);
    return std::move(*sizes);
  }

  std::string copyOf(std::string_view name) {
    limits::kNameBytes.enforce(index_.nameBytes_ += name.size());
    return std::string(name);
  }

  void addEntry(std::string_view name, const pickle::Value& record) {
    const auto [position, isNew] = index_.positions_.try_emplace(copyOf(name), index_.entries.size());
    limits::kTensors.enforce(index_.positions_.size());
    if (isNew) index_.entries.push_back({position->first});
    Entry& entry = index_.entries[position->second];
    const pickle::Value properties = attribute(record, "properties");
    const pickle::Object* object = pickle::asObject(properties, pickle::Kind::Instance);
    if (!object) {
      entry.boxes.try_emplace({});
      return;
    }
    // Before PyTorch 2.3 the properties were named.
    const auto unnamed = pickle::itemsOf(object->state);
    entry.dtypeName = pickle::shortName(unnamed.empty() ? attribute(properties, "dtype") : unnamed.front());
    entry.shape = sizesIn(record, "size");
    entry.isTensor = true;
    for (const pickle::Value& chunk : pickle::itemsOf(attribute(record, "chunks"))) {
      limits::kChunks.enforce(++index_.chunks_);
      // A rank that has none of a tensor lists an empty box, which may start where another does.
      if (Shape shape = sizesIn(chunk, "sizes"); std::ranges::count(shape, 0) == 0)
        entry.boxes.try_emplace(sizesIn(chunk, "offsets"), Box{std::move(shape)});
      limits::kChunksOfTensor.enforce(entry.boxes.size());
    }
  }

  void addPlace(const pickle::Value& key, const pickle::Value& record) {
    const auto position = index_.positions_.find(copyOf(pickle::textOf(attribute(key, "fqn"))));
    if (position == index_.positions_.end()) return;
    std::map<Index, Box>& boxes = index_.entries[position->second].boxes;
    const auto box = boxes.find(pickle::integersOf(attribute(key, "offset")).value_or(Index()));
    const auto countOf = [&](std::string_view name) {
      return std::clamp<int64_t>(pickle::integerOf(attribute(record, name)).value_or(0), 0, kLargestOffset);
    };
    if (box == boxes.end() || box->second.place) return;
    box->second.place = {copyOf(pickle::textOf(attribute(record, "relative_path"))),
                         {countOf("offset"), countOf("length")},
                         printable(pickle::textOf(pickle::itemAt(
                                       pickle::itemsOf(attribute(record, "transform_descriptors")), 0)),
                                   60)};
  }

  ChunkIndex& index_;
};

void ChunkIndex::add(const SourceFile& file) {
  ByteReader reader(file.header(), file.bytes(), "its pickle");
  pickle::Heap heap;
  Reader(*this).read(heap.load(reader));
  globals.insert(heap.globals().begin(), heap.globals().end());
}

}  // namespace loupe
