#include "views/parts/prompt/shown_prompt.h"

#include "model/base/io/system.h"
#include "model/live/items/qt_text.h"

namespace loupe {
namespace {

void addPieces(ShownPrompt& shown, const Model& model) {
  const TokenIds& ids = shown.prompt.ids;
  const int64_t count = std::min(std::ssize(ids), kMostPieces);
  shown.firstShown =
      std::clamp<int64_t>(shown.difference.value_or(0) - kMostPieces / 2, 0, std::ssize(ids) - count);
  shown.pieces.reserve(count);
  for (const TokenId id : std::span(ids).subspan(shown.firstShown, count))
    shown.pieces.push_back(pieceOf(model, id));
}

}  // namespace

ShownPrompt::Piece pieceOf(const Model& model, TokenId id) {
  const Token token = tokenWithId(model, id);
  const std::string spelling = spellingOf(model, id);
  QStringList lines;
  for (const std::string_view line : split(spelling, '\n')) lines << withBlanksVisible(line);
  return {.id = id,
          .text = lines.join(u'↵'),
          .stored = withBlanksVisible(token.text),
          .type = token.type,
          .isSpecial = token.isSpecial() && !trimmed(spelling).empty(),
          .endsLine = lines.size() > 1};
}

std::vector<ShownPrompt> showPrompts(const std::vector<ModelPtr>& models, PromptInput input,
                                     const Work& work) {
  const std::tm now = localTimeNow();
  std::vector<ShownPrompt> shown(models.size());
  for (size_t side = 0; side < models.size(); ++side) {
    try {
      shown[side].prompt = promptOf(*models[side], input, now, work);
    } catch (const FileChanged&) {
      throw;
    } catch (const Error& error) {
      shown[side].refusal = asSentence(qt(error.what()));
    }
    input.chatTemplate.reset();
  }
  if (shown.size() == 2 && shown[0].hasIds() && shown[1].hasIds())
    shown[0].difference = shown[1].difference = firstDifference(shown[0].prompt.ids, shown[1].prompt.ids);
  for (size_t side = 0; side < models.size(); ++side) {
    addPieces(shown[side], *models[side]);
    models[side]->verifyUnchanged();
  }
  return shown;
}

}  // namespace loupe
