#include "model/answers/diagram/modules.h"

#include <algorithm>
#include <set>

#include "model/answers/diagram/plans.h"
#include "model/answers/health/codes.h"
#include "model/base/facts/facts.h"
#include "model/base/text/text.h"

namespace loupe::diagram {
namespace {

constexpr std::string_view kInLayer = "modules of a layer";
constexpr std::string_view kAround = "modules around the layers";
constexpr std::string_view kInProjector = "modules of a projector";
constexpr int kRankOfProjector = 2;
constexpr int kRankOfEncoder = 3;
constexpr int kRankOfDecoder = 4;

std::string_view withoutParameterEnding(std::string_view name) {
  for (const std::string_view ending : facts("wiring", "endings").words())
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  return name;
}

std::string_view slotNamed(std::string_view heading, std::string_view module) {
  const Facts::Row* row = facts("wiring", heading).rowMatching(lowerCase(module));
  return row && row->back() != "-" ? row->back() : std::string_view();
}

StackKind kindOfStack(std::string_view prefix) {
  const Facts::Row* row = facts("wiring", "stacks").rowMatching(lowerCase(prefix));
  if (!row) row = &facts("wiring", "stacks").rows().back();
  return {parseNumber<int>((*row)[1]).value_or(0),
          (*row)[2] == "tower",
          titleFrom((*row)[3]),
          {row->begin() + 4, row->end()}};
}

/// The members of a Sequential are numbered too, but each is just one module.
bool hasLayers(const LayerGrid::Stack& stack) {
  return std::ranges::any_of(
      stack.rows, [](const LayerGrid::Row& row) { return row.role.find('.') != std::string::npos; });
}

/// The length of the whole parts, with their dots, that both start with.
size_t sharedStartOf(std::string_view a, std::string_view b) {
  const auto shared = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const size_t dot = a.substr(0, shared).rfind('.');
  return dot == std::string_view::npos ? 0 : dot + 1;
}

bool contradicts(const Shape& shape, const ExpectedShape& expected) {
  const std::optional<ExpectedShape> aligned = alignedWith(shape, expected);
  const auto fits = [](int64_t size, const Dimension& wanted) { return size == wanted.size.value_or(size); };
  return aligned && !std::ranges::equal(shape, *aligned, fits);
}

class ModuleFinder {
public:
  ModuleFinder(const Examination& examined, const Work& work) : examined_(examined), work_(work) {
    for (const Finding& finding : examined.findings) {
      const bool isOfTokens =
          finding.code == codes::kVocabMismatch && finding.code.severity == Severity::Error;
      if (finding.tensor && (finding.code == codes::kShapeOutlier || isOfTokens))
        outliers_.insert(*finding.tensor);
      if (finding.tensor && finding.code == codes::kMissingTensor) missing_.push_back(*finding.tensor);
    }
  }

  std::vector<StackModules> run() {
    constexpr size_t kMostModules = 5000;
    const LayerGrid& grid = examined_.roles.grid();
    size_t modules = grid.outside.size();
    for (const LayerGrid::Stack& stack : grid.stacks)
      modules += stack.rows.size() + stack.layers.size() * (hasLayers(stack) ? 1 : stack.rows.size());
    if (modules > kMostModules || std::ranges::none_of(grid.stacks, hasLayers)) return {};

    std::vector<const LayerGrid::Row*> others;
    others.reserve(modules);
    for (const LayerGrid::Row& row : grid.outside) others.push_back(&row);
    for (const LayerGrid::Stack& stack : grid.stacks) {
      if (hasLayers(stack)) {
        addStack(stack);
        continue;
      }
      for (const LayerGrid::Row& row : stack.rows) others.push_back(&row);
    }
    sortStacks();
    for (const LayerGrid::Row* row : others)
      for (const auto& [layer, cell] : row->cells)
        for (const int position : cell) addAround(examined_.tensor(TensorId(position)).name, {&position, 1});
    for (const std::string_view name : missing_)
      if (!splitAtLayer(name).layer) addAround(name, {});

    if (!projector_.around.empty()) stacks_.push_back(std::move(projector_));
    sortStacks();
    return std::move(stacks_);
  }

private:
  void sortStacks() {
    std::ranges::stable_sort(stacks_, {}, [](const StackModules& stack) { return stack.kind.rank; });
  }

  /// The module's name in a GGUF, if the family gives the whole tensor one.
  std::optional<std::string> moduleInGguf(std::string_view tensor) const {
    const Family& family = examined_.settings.family();
    if (!family.isKnown()) return std::nullopt;
    const std::optional<Renaming> renaming =
        examined_.settings.isGguf() ? Renaming{std::string(tensor)} : family.firstRenaming(tensor);
    const auto takesPiece = [](const Transform& step) { return step.takesPiece() && !step.isOfPartner(); };
    if (!renaming || std::ranges::any_of(renaming->transforms, takesPiece)) return std::nullopt;
    return std::string(withoutParameterEnding(splitAtLayer(renaming->target).rest));
  }

  /// With no tensors yet. `ownName` is what the conventions go by.
  Module moduleOf(std::string_view heading, std::string_view tensor, std::string_view ownName) const {
    const std::string_view name = withoutParameterEnding(ownName);
    const std::optional<std::string> inGguf = moduleInGguf(tensor);
    const std::string_view slot = inGguf ? slotNamed(heading, *inGguf) : std::string_view();
    const Family& family = examined_.settings.family();
    return {.name = std::string(name),
            .slot = slot.empty() ? slotNamed(heading, name) : slot,
            .isSlotByFamily = family.isKnown() && (!slot.empty() || family.firstRenaming(tensor))};
  }

  bool isMisshapen(TensorId id) const {
    const TensorInfo& tensor = examined_.tensor(id);
    const auto& expected = examined_.expectedShapes[id];
    return outliers_.contains(tensor.name) || (expected && contradicts(tensor.shape, *expected));
  }

  /// Adds a cell's tensors to the module of that name, or adds the module. With no tensors it is missing.
  void add(Modules& modules, const Module& module, std::span<const int> cell) const {
    auto found = std::ranges::find(modules, module.name, &Module::name);
    if (found == modules.end()) found = modules.insert(found, module);
    if (cell.empty()) return;
    if (found->slot.empty()) found->slot = module.slot;
    const auto isWrong = [&](int position) { return isMisshapen(TensorId(position)); };
    const auto wrong = std::ranges::find_if(cell, isWrong);
    const auto shown = TensorId(wrong == cell.end() ? cell.front() : *wrong);
    const auto rankOf = [&](TensorId id) {
      const TensorInfo& tensor = examined_.tensor(id);
      return std::pair(tensor.shape.size(), tensor.name.ends_with("weight"));
    };
    if (const auto former = found->shown; !former || rankOf(shown) > rankOf(*former)) {
      const std::string_view name = examined_.tensor(shown).name;
      found->shown = shown;
      found->ending = name.substr(withoutParameterEnding(name).size());
    }
    if (module.name.find('*') != std::string::npos)
      found->experts = std::max(found->experts, std::ssize(cell));
    found->isMisshapen = found->isMisshapen || wrong != cell.end();
    for (const int position : cell) found->tensors.push_back(TensorId(position));
  }

  void addStack(const LayerGrid::Stack& stack) {
    StackModules& added = stacks_.emplace_back(StackModules{stack.prefix, kindOfStack(stack.prefix)});
    for (const LayerGrid::Row& row : stack.rows) {
      work_.throwIfStopped();
      const std::string& example = examined_.tensor(TensorId(row.cells.begin()->second.front())).name;
      const Module module = moduleOf(kInLayer, example, row.role);
      for (const auto& [layer, cell] : row.cells) add(added.layers[layer], module, cell);
    }
    for (const std::string_view name : missing_) {
      work_.throwIfStopped();
      const SplitName parts = splitAtLayer(name, stack.depth);
      if (!parts.layer || parts.prefix != stack.prefix) continue;
      addMissing(added.layers[*parts.layer], moduleOf(kInLayer, name, parts.rest), parts);
    }
  }

  /// A bias or one expert is missing from a module that is there, so it gets a box of its own.
  void addMissing(Modules& layer, const Module& module, const SplitName& parts) const {
    const auto isThere = [&](const Module& each) { return each.name == module.name && each.shown; };
    if (std::ranges::none_of(layer, isThere)) return add(layer, module, {});
    std::string name = parts.rest;
    if (const size_t star = name.find('*'); parts.expert && star != std::string::npos)
      name.replace(star, 1, std::to_string(*parts.expert));
    add(layer, {name}, {});
  }

  /// The stack whose name starts most like the tensor's.
  StackModules& stackNearest(std::string_view tensor) {
    const auto sharedStart = [&](const StackModules& stack) { return sharedStartOf(tensor, stack.prefix); };
    const size_t longest = sharedStart(*std::ranges::max_element(stacks_, {}, sharedStart));
    const bool isEmbedding = moduleOf(kAround, tensor, tensor.substr(longest)).slot == "token_embedding";
    // An embedding that two stacks share goes with the first.
    for (StackModules& stack : stacks_)
      if (isEmbedding && sharedStart(stack) == longest && stack.kind.rank == kRankOfEncoder) return stack;
    StackModules& main = stacks_[mainStackOf(stacks_)];
    return sharedStart(main) == longest ? main : *std::ranges::max_element(stacks_, {}, sharedStart);
  }

  void addAround(std::string_view tensor, std::span<const int> cell) {
    work_.throwIfStopped();
    const std::string_view name = withoutParameterEnding(tensor);
    if (facts("wiring", kInProjector).rowMatching(lowerCase(name)))
      return add(projector_.around, {std::string(unwrapped(name)), slotNamed(kInProjector, name)}, cell);
    StackModules& stack = stackNearest(tensor);
    Module module = moduleOf(kAround, tensor, tensor.substr(sharedStartOf(tensor, stack.prefix)));
    module.name = unwrapped(name);
    add(stack.around, module, cell);
  }

  const Examination& examined_;
  const Work& work_;
  std::set<std::string_view> outliers_;
  std::vector<std::string_view> missing_;
  std::vector<StackModules> stacks_;
  StackModules projector_{.kind = {.rank = kRankOfProjector, .title = "Projector"}};
};

}  // namespace

const Module* moduleIn(const Modules& modules, std::string_view slot) {
  if (std::ranges::count(modules, slot, &Module::slot) != 1) return nullptr;
  return &*std::ranges::find(modules, slot, &Module::slot);
}

std::vector<StackModules> findModules(const Examination& examined, const Work& work) {
  return ModuleFinder(examined, work).run();
}

size_t mainStackOf(std::span<const StackModules> stacks) {
  const auto standing = [](const StackModules& stack) {
    return std::pair(stack.kind.rank <= kRankOfDecoder ? stack.kind.rank : -1, stack.layers.size());
  };
  return static_cast<size_t>(std::ranges::max_element(stacks, {}, standing) - stacks.begin());
}

}  // namespace loupe::diagram
