#include <QTest>

#include "model/answers/health/codes.h"
#include "model/answers/health/examination.h"
#include "model/base/text/text.h"
#include "model/meaning/jinja/python_text.h"
#include "tests/support/edits.h"
#include "tests/support/models.h"
#include "tests/support/prompts.h"

namespace loupe::test {

class PromptsTest : public QObject {
  Q_OBJECT

  Folder folder_;
  Conversion chat_;

  static std::string chatMlWith(std::string_view old, std::string_view with) {
    return jinja::replaced(kChatMlTemplate, old, with);
  }

  std::string rendered(const std::string& source, const std::string& json) const {
    const PromptInput input{.chat = Chat::parse(json, "it"), .chatTemplate = source};
    return promptOf(*openModel(chat_.write(folder_)[0]), input, {}).text;
  }

  Verdict verdictOnTemplates(const std::string& source, const std::string& converted) {
    setSourceTemplate(chat_, source);
    chat_.keys["template"] = textKey("tokenizer.chat_template", converted);
    return chat_.verdict();
  }

  /// The verdict after the fixes that the comparison offers.
  Verdict verdictOnMended() const {
    const auto [source, gguf] = chat_.write(folder_);
    const Folder other;
    const Edits fixes = compareFiles(source, gguf).sideFiles.fixes();
    return verdictOf(compareFiles(source, saveCopy(gguf, fixes, {.path = other.path("mended.gguf")})));
  }

  /// Those on the source's template and tokens, notes included.
  std::vector<Finding> findingsWith(const std::string& source) {
    setSourceTemplate(chat_, source);
    std::vector<Finding> findings = examine(openModel(chat_.write(folder_)[0])).findings;
    std::erase_if(findings,
                  [](const Finding& each) { return !containsAny(each.code.name, "template token history"); });
    return findings;
  }

  int64_t countWith(const std::string& source, const FindingCode& code, Severity severity) {
    return std::ranges::count_if(findingsWith(source), [&](const Finding& each) {
      return each.code == code && each.code.severity == severity;
    });
  }

private slots:
  void init() { chat_ = chatConversion(); }

  void aChatIsPreparedAsTransformersDoes() {
    QCOMPARE(
        rendered("{{ messages }}{{ tools }}{{ add_generation_prompt }}{{ eos_token }}{{ x }}",
                 "{\"messages\": [{\"role\": \"a\", \"content\": null, \"reasoning\": \"r\"}], \"x\": 1}"),
        "[{'thinking': 'r', 'role': 'a', 'reasoning': 'r', 'reasoning_content': 'r'}]NoneFalse<|im_end|>1");
    QCOMPARE(
        rendered(
            kChatMlTemplate,
            "{\"messages\": [{\"role\": \"a\", \"content\": \"So \"}], \"continue_final_message\": true}"),
        "<|im_start|>a\nSo ");
  }

  void aChatGetsNoBosTwice() {
    chat_.keys["add bos"] = flagKey("tokenizer.ggml.add_bos_token", true);
    const ModelPtr gguf = openModel(chat_.write(folder_)[1]);
    const TokenId bos = gguf->encoder().encode("<|im_start|>").front();
    for (const char* source : {"a", "{{ bos_token }}a"})
      QCOMPARE(promptOf(*gguf, {.chat = readyChat("One turn"), .chatTemplate = source}, {}).ids,
               (TokenIds{bos, 'a'}));
  }

  void filesOfTemplatesOverruleTheSettings() {
    chat_.files["chat_template.jinja"] = "\xEF\xBB\xBFplain\r\n";
    chat_.files["Additional_Chat_Templates/tool_use.JINJA"] = "tools";
    const ModelPtr source = openModel(chat_.write(folder_)[0]);
    QCOMPARE(promptOf(*source, {.chat = readyChat("One turn")}, {}).text, "plain");
    QCOMPARE(promptOf(*source, {.chat = readyChat("Tools")}, {}).text, "tools");
  }

  void aSoundChatModelIsFaithfulWithNoNote() {
    QCOMPARE(chat_.verdict().name(), "faithful");
    QVERIFY(chat_.compare().sideFiles.changes.empty());
  }

  void anotherPreTokenizerIsAFaultWithAnExampleAndAFix() {
    for (const char* name : {"llama-bpe", "gpt-2", "qwen2", "default", ""}) {
      chat_.keys["pre"] = textKey("tokenizer.ggml.pre", name);
      const Comparison comparison = chat_.compare();
      QCOMPARE(verdictOf(comparison).name(), "faulty");
      QCOMPARE(graveChangesIn(comparison), Items{"splitting"});
      const PromptInput example = comparison.sideFiles.changes.front().example.value_or(PromptInput());
      QVERIFY(promptOf(*comparison.models[kA], example, {}).ids !=
              promptOf(*comparison.models[kB], example, {}).ids);
      QCOMPARE_LE(std::ssize(example.text), 4);
      QCOMPARE(verdictOnMended().name(), "faithful");
    }
  }

  void aFixLeavesOutTheBosThatItsPreTokenizerPutsRight() {
    chat_.keys["pre"] = textKey("tokenizer.ggml.pre", "llama-bpe");
    chat_.keys.erase("add bos");
    const Edits fixes = chat_.compare().sideFiles.fixes();
    QCOMPARE(std::ssize(fixes), 1);
    QVERIFY(fixes.front().value.starts_with("tokenizer.ggml.pre="));
    QCOMPARE(verdictOnMended().name(), "faithful");
  }

  void aNameThatSplitsAlikeIsNoChange() {
    const std::string sound = chat_.write(folder_)[1];
    chat_.keys["pre"] = textKey("tokenizer.ggml.pre", "starcoder");
    QCOMPARE(verdictOf(compareFiles(sound, chat_.write(folder_)[1])).name(), "identical");
    chat_.keys["pre"] = textKey("tokenizer.ggml.pre", "gpt-2");
    QCOMPARE(graveChangesIn(compareFiles(sound, chat_.write(folder_)[1])), Items{"splitting"});
  }

  void aNameByWhichLlamaCppStripsSpacesIsAChange() {
    const std::string sound = chat_.write(folder_)[1];
    chat_.keys["name"] = textKey("general.name", "Distilled from Phi-3");
    QCOMPARE(graveChangesIn(compareFiles(sound, chat_.write(folder_)[1])), Items{"splitting"});
  }

  void anUnknownPreTokenizerIsNotChecked() {
    chat_.keys["pre"] = textKey("tokenizer.ggml.pre", "smollm9");
    QCOMPARE(chat_.verdict().name(), "traced");
    QVERIFY(!chat_.compare().sideFiles.unchecked.empty());
  }

  void whatLlamaCppCannotDoIsOnlyANote() {
    const std::string plain = chat_.write(folder_)[0];
    chat_.files["tokenizer.json"].insert(1, "\"normalizer\": {\"type\": \"NFC\"}, ");
    QCOMPARE(chat_.verdict().name(), "faithful");
    QCOMPARE(std::ssize(chat_.compare().sideFiles.changes), 1);
    QCOMPARE(graveChangesIn(compareFiles(plain, chat_.write(folder_)[0])), Items{"splitting"});
    // With this one, even plain text goes wrong.
    chat_.files["tokenizer.json"] = jinja::replaced(chat_.files["tokenizer.json"], "NFC", "Lowercase");
    QCOMPARE(chat_.verdict().name(), "faulty");
  }

  void aTokenTooManyAtEitherEndIsAFault() {
    for (const std::string item : {"add_bos_token", "add_eos_token"}) {
      chat_.keys["add bos"] = flagKey("tokenizer.ggml." + item, true);
      QCOMPARE(graveChangesIn(chat_.compare()), Items{item});
      QCOMPARE(verdictOnMended().name(), "faithful");
    }
  }

  void aBosThatNeitherSideStatesIsNotChecked() {
    chat_.files["tokenizer.json"] =
        jinja::replaced(chat_.files["tokenizer.json"], "\"2 0\", \"2 6\", \"Ġ Ġ\", \"Ġ 7\", ", "");
    chat_.keys["merges"] = textsKey("tokenizer.ggml.merges", {"t h", "th e", "Ġ the", "' S", ". Ċ", "( s"});
    chat_.keys["pre"] = textKey("tokenizer.ggml.pre", "chameleon");
    chat_.keys.erase("add bos");
    QCOMPARE(chat_.verdict().name(), "traced");
    chat_.files["tokenizer_config.json"].insert(1, "\"add_bos_token\": false, ");
    QCOMPARE(graveChangesIn(chat_.compare()), Items{"add_bos_token"});
  }

  void otherScoresAreAFault() {
    chat_.keys["model"] = textKey("tokenizer.ggml.model", "llama");
    const auto withScore = [&](float score) {
      std::vector<float> scores(268, -1);
      scores[260] = score;
      chat_.keys["scores"] =
          ggufString("tokenizer.ggml.scores") + bytesOf(9U, 6U, uint64_t{268}) + bytesOf(scores);
      return chat_.write(folder_)[1];
    };
    QCOMPARE(graveChangesIn(compareFiles(withScore(-1), withScore(-2))), Items{"scores"});
  }

  void aTemplateIsJudgedByWhatItRenders() {
    const std::string untried =
        "{% if messages[0].role == 'critic' %}Judge {{ messages[0]['name'] }}{% endif %}";
    for (const std::string& same :
         {"{# tidied #}" + chatMlWith("m['role']", "m.role"), chatMlWith("{% for", "  {%- for"),
          chatMlWith("<|im_end|>", "{{ eos_token }}")})
      QCOMPARE(
          verdictOnTemplates(untried + kChatMlTemplate, jinja::replaced(untried, "['name']", ".name") + same)
              .name(),
          "faithful");
    for (const std::string& other :
         {chatMlWith("\n{% endfor", "\n{%- endfor"), chatMlWith("m['content']", "m['content'] | trim"),
          chatMlWith("assistant\n", "assistant\n{% if effort %}Think.{% endif %}"),
          chatMlWith("m['role']", "m.a.b"), chatMlWith("{% endif %}", "")}) {
      QCOMPARE(verdictOnTemplates(kChatMlTemplate, other).name(), "faulty");
      QCOMPARE(verdictOnMended().name(), "faithful");
    }
  }

  void aDifferenceThatNoConversationReachesDoesNotPass() {
    const std::string source =
        chatMlWith("{{ m['role'] }}", "{{ 'judge' if m.role in ['critic', 'referee'] else m.role }}");
    for (const auto& [old, with] :
         {std::pair{"'judge'", "'jury'"}, {", 'referee'", ""}, {"else m.role", "else m.role | center(0)"}})
      QVERIFY2(
          verdictOnTemplates(source, jinja::replaced(source, old, with)).kind == Verdict::Kind::NotJudged,
          old);
  }

  void whatATemplateDoesWithSeveralToolsAndCallsIsTried() {
    const std::string source =
        "{{ tools | tojson }}" + chatMlWith("{{ m['content'] }}", "{{ m.content }}{{ m.tool_calls }}");
    for (const auto& [old, with] : {std::pair{"tools |", "(tools and tools[:1]) |"},
                                    {"m.tool_calls", "m.tool_calls and m.tool_calls[:1]"},
                                    {"m.content", "m.content if loop.first or m.role != 'system'"}})
      QVERIFY2(verdictOnTemplates(source, jinja::replaced(source, old, with)).kind == Verdict::Kind::Faulty,
               old);
  }

  void aTokenThatLlamaCppDoesNotGiveATemplateIsAFault() {
    const std::string source = chatMlWith("<|im_end|>", "{{ eot_token }}");
    setSourceTemplate(chat_, source);
    chat_.files["tokenizer_config.json"].insert(
        1, "\"extra_special_tokens\": {\"eot_token\": \"<|im_end|>\"}, ");
    QCOMPARE(chat_.verdict().name(), "faithful");
    chat_.keys["template"] = textKey("tokenizer.chat_template", source);
    QCOMPARE(graveChangesIn(chat_.compare()), Items{"chat_template"});
    QCOMPARE(verdictOnMended().name(), "faithful");
  }

  void foldersDifferByWhatTheirClassesGoBy() {
    setSourceTemplate(chat_, "{{ bos_token }}" + std::string(kChatMlTemplate));
    chat_.files["tokenizer_config.json"].insert(1, "\"do_lower_case\": false, ");
    const std::string plain = chat_.write(folder_)[0];
    for (const auto& [file, old, with] : std::vector<std::array<const char*, 3>>{
             {"tokenizer_config.json", "false", "true"},
             {"tokenizer_config.json", "\"do_", "\"split_special_tokens\": true, \"do_"},
             {"tokenizer_config.json", "\"bos_token\"", "\"cls_token\""},
             {"tokenizer_config.json", "\"do_",
              "\"added_tokens_decoder\": {\"268\": {\"content\": \"<x>\"}}, \"do_"},
             {"special_tokens_map.json", "", "{\"eos_token\": \"<|im_start|>\"}"},
             {"tokenizer.json", "\"<|im_end|>\"", "\"<|im_end|>\", \"rstrip\": true"}}) {
      Conversion other = chat_;
      other.files[file] = jinja::replaced(other.files[file], old, with);
      QVERIFY2(verdictOf(compareFiles(plain, other.write(folder_)[0])).kind == Verdict::Kind::Different,
               with);
    }
  }

  void aSpecialTokenMustStaySpecialInAnyKindOfTokenizer() {
    chat_.files["tokenizer.json"] =
        jinja::replaced(chat_.files["tokenizer.json"], "\"decoder\"", "\"unread\"");
    chat_.keys["model"] = textKey("tokenizer.ggml.model", "llama");
    for (const int32_t type : {1, 5, 6}) {
      std::vector<int32_t> types(268, 1);
      types[266] = type;
      types[267] = 3;
      chat_.keys["types"] = wholesKey("tokenizer.ggml.token_type", types);
      QCOMPARE(std::ranges::count(graveChangesIn(chat_.compare()), "token_types"), 1);
    }
  }

  void aThresholdThatNoConversationPassesIsNotTakenOnTrust() {
    const auto keeping = [](int count) {
      return chatMlWith("in messages", fmt::format("in messages[-{}:]", count));
    };
    QVERIFY(verdictOnTemplates(keeping(200), keeping(20)).kind == Verdict::Kind::NotJudged);
  }

  void templatesThatCannotBeRunAreAlikeOnlyIfTheirTreesAre() {
    QCOMPARE(verdictOnTemplates("{{ spell(a['b']) }}", "{# tidied #}{{spell(a.b)}}").name(), "faithful");
    QVERIFY(verdictOnTemplates("{{ spell(a['items']) }}", "{{ spell(a.items) }}").kind ==
            Verdict::Kind::NotJudged);
  }

  void aBosThatLlamaCppAddsNeedNotBeInTheTemplate() {
    chat_.files["tokenizer.json"].insert(1,
                                         "\"post_processor\": {\"type\": \"TemplateProcessing\", \"single\": "
                                         "[{\"SpecialToken\": {\"id\": \"s\"}}, {\"Sequence\": {\"id\": "
                                         "\"A\"}}], \"special_tokens\": {\"s\": {\"ids\": [266]}}}, ");
    chat_.keys["add bos"] = flagKey("tokenizer.ggml.add_bos_token", true);
    QCOMPARE(
        verdictOnTemplates("{{ bos_token }}{{ messages[0].content }}", "{{ messages[0].content }}").name(),
        "faithful");
  }

  void eachNamedTemplateIsCompared() {
    chat_.files["chat_template.jinja"] = kChatMlTemplate;
    const std::string plain = chat_.write(folder_)[0];
    chat_.files["additional_chat_templates/tool_use.jinja"] = "{{ tools | tojson }}";
    QCOMPARE(graveChangesIn(chat_.compare()), Items{"chat_template.tool_use"});
    QCOMPARE(verdictOnMended().name(), "faithful");
    chat_.keys["tool use"] = textKey("tokenizer.chat_template.tool_use", "{{ tools | tojson(indent=2) }}");
    QCOMPARE(graveChangesIn(chat_.compare()), Items{"chat_template.tool_use"});

    const std::string source = chat_.write(folder_)[0];
    const Edits fixes = compareFiles(source, plain).sideFiles.fixes();
    QCOMPARE(verdictOf(compareFiles(source, saveCopy(plain, fixes, {.path = folder_.path("mended")}))).name(),
             "identical");
    const Edits reworded{Edit::set("additional_chat_templates/tool_use.jinja", "{{ tools }}")};
    saveCopy(source, reworded, {.path = folder_.path("edited")});
    QCOMPARE(readFile(folder_.path("edited/additional_chat_templates/tool_use.jinja")), "{{ tools }}");
  }

  void renderingFindsWhatATemplateDoesWrong() {
    QCOMPARE(codesOf(findingsWith("{{ tools }}" + std::string(kChatMlTemplate)), true), "");
    QCOMPARE(countWith(kChatMlTemplate, codes::kTemplateDrops, Severity::Note), 1);
    QCOMPARE(countWith(chatMlWith("in messages", "in messages if m.role != 'system'"), codes::kTemplateDrops,
                       Severity::Note),
             2);
    QCOMPARE(countWith(chatMlWith("m['content']", "m.content.text.strip()"), codes::kTemplateRaises,
                       Severity::Warning),
             1);
    QCOMPARE(
        countWith(chatMlWith("if add_generation_prompt", "if false"), codes::kBadTemplate, Severity::Warning),
        1);
    QCOMPARE(countWith(chatMlWith("m['content']", "m.content if loop.last"), codes::kUnstableHistory,
                       Severity::Note),
             1);
    QCOMPARE(countWith(chatMlWith("m['content']", "m.content | wordwrap"), codes::kTemplateNotChecked,
                       Severity::Note),
             1);
  }

  void aTemplateThatLosesTheConversationIsFaulty() {
    QCOMPARE(countWith(chatMlWith("m['content']", "m.contnet"), codes::kBadTemplate, Severity::Warning), 1);
    QCOMPARE(countWith(chatMlWith("in messages", "in messages if m.role == 'user'"), codes::kBadTemplate,
                       Severity::Warning),
             1);
    // The next turn's start is not taken for the end of this one.
    QCOMPARE(countWith(chatMlWith("<|im_end|>", ""), codes::kNoStopToken, Severity::Warning), 0);
  }

  void templatesForOtherUsesGetNoWarning() {
    for (const std::string& source :
         {chatMlWith("if add_generation_prompt", "if true"),
          "{{ tools | length }}" + std::string(kChatMlTemplate),
          std::string("{{ spell(messages[0].content) }}"),
          "{{ 'Today is ' + date }}" + std::string(kChatMlTemplate),
          std::string("{% for m in messages %}{{ '[INST]' + m.content + '[/INST]' if m.role == 'user' else "
                      "m.content + eos_token }}{% endfor %}")})
      QCOMPARE(codesOf(findingsWith(source)), "");
  }

  void aTurnThatEndsOnTheEosTokenMustStopToo() {
    chat_.files["generation_config.json"] = "{\"eos_token_id\": 0}";
    QCOMPARE(countWith(chatMlWith("<|im_end|>", "{{ eos_token }}"), codes::kNoStopToken, Severity::Warning),
             1);
  }

  void aMarkerThatSplitsWhereItStandsIsFound() {
    std::string& json = chat_.files["tokenizer.json"];
    json = jinja::replaced(json, "\"<|im_start|>\"", "\"<|im_start|>\", \"single_word\": true");
    QCOMPARE(countWith(kChatMlTemplate, codes::kPlainTurnToken, Severity::Warning), 1);
    QCOMPARE(
        countWith(chatMlWith("<|im_start|>", "<|im_start|>\n"), codes::kPlainTurnToken, Severity::Warning),
        0);
    QCOMPARE(countWith(chatMlWith("<|im_end|>", "{{ '<|' + 'eot_id|>' }}"), codes::kBadTemplate,
                       Severity::Warning),
             1);
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::PromptsTest)
#include "prompts_test.moc"
