#include <QTest>

#include "model/base/text/text.h"
#include "model/meaning/jinja/highlighting.h"
#include "model/meaning/jinja/template.h"
#include "model/meaning/jinja/value_text.h"
#include "tests/support/prompts.h"

namespace loupe::test {

class JinjaTest : public QObject {
  Q_OBJECT

  using Kind = jinja::TemplateError::Kind;

  struct Outcome {
    std::string text;
    std::optional<Kind> failure;
    int line = 0;
  };

  JsonTree fixture_ = promptFixture("templates.z");

  Outcome outcomeOf(std::string_view source) const {
    jinja::Namespace variables;
    for (const JsonTree& each : fixture_["variables"].items) variables[each.key] = jinja::valueOf(each);
    try {
      return {jinja::Template(source).render(variables,
                                             {.tm_hour = 7, .tm_mday = 5, .tm_mon = 2, .tm_year = 126})};
    } catch (const jinja::TemplateError& error) {
      return {error.what(), error.kind, error.line};
    }
  }

  /// Each case is a source and Jinja's text for it, or null where Jinja raises. Gives how many are not
  /// supported.
  int compareWithJinja(const JsonTree& cases) const {
    int unsupported = 0;
    for (const JsonTree& each : cases.items) {
      const Outcome outcome = outcomeOf(each.items[0].text());
      const auto* wanted = std::get_if<std::string>(&each.items[1].value);
      const bool agrees = wanted ? !outcome.failure && outcome.text == *wanted : outcome.failure.has_value();
      unsupported += outcome.failure == Kind::Unsupported ? 1 : 0;
      const std::string report = fmt::format("{} gives {}, and not {}", each.items[0].text(), outcome.text,
                                             wanted ? *wanted : "an error");
      QTest::qVerify(agrees || outcome.failure == Kind::Unsupported, "as in Jinja", report.c_str(), __FILE__,
                     __LINE__);
    }
    return unsupported;
  }

  static std::string joinedText(const std::vector<jinja::TemplateSpan>& spans) {
    std::string text;
    for (const jinja::TemplateSpan& span : spans) text += span.text;
    return text;
  }

private slots:
  void writtenTemplatesRenderAsInJinja() { QCOMPARE(compareWithJinja(fixture_["written"]), 0); }

  void randomExpressionsGiveJinjasValueOrNone() {
    // Most of the rest print a generator or a view.
    QCOMPARE_LT(compareWithJinja(fixture_["drawn"]), std::ssize(fixture_["drawn"].items) / 20);
  }

  void theTimeIsTheOneGiven() {
    QCOMPARE(outcomeOf("{{ strftime_now('%d %b %Y, %-d %B, %H%%') }}").text, "05 Mar 2026, 5 March, 07%");
  }

  void anErrorHasItsKindAndLine() {
    for (const auto& [source, kind, line] : std::vector<std::tuple<const char*, Kind, int>>{
             {"a\n{% if b %}\n\n", Kind::Syntax, 2},
             {"{% for a in b %}{% if a %}\r\n{% endfor %}", Kind::Syntax, 2},
             {"\n\n{{ raise_exception('no') }}", Kind::Raised, 3},
             {"{% macro f() %}\n{{ a.b }}{% endmacro %}\n{{ f() }}", Kind::Failed, 2},
             {"\n{% include 'other' %}", Kind::Unsupported, 2},
             {"\n{{ word | wordwrap }}", Kind::Unsupported, 2},
             {"{{ word.zfill(30) }}", Kind::Unsupported, 1},
             {"{{ 2 ** 64 }}", Kind::Unsupported, 1}}) {
      const Outcome outcome = outcomeOf(source);
      QVERIFY2(outcome.failure == kind && outcome.line == line, source);
    }
  }

  void everyWayToRunOnMeetsALimit() {
    const auto repeating = [](std::string_view start, std::string_view next) {
      return fmt::format(
          "{{% set n = namespace(x={}) %}}{{% for i in range(99999) %}}{{% set n.x = {} %}}{{% endfor %}}",
          start, next);
    };
    const auto times = [](std::string_view part) {
      return joined(std::vector<std::string>(5000, std::string(part)), "");
    };
    for (const std::string& source : std::vector<std::string>{
             "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
             "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "{{ 'ab' * 9999999999 }}",
             "{{ [1] * 9999999999 }}", "{% for a in range(99999) %}{{ 'a' * 9999 }}{% endfor %}",
             "{{ ('a' * 99999).replace('a', 'b' * 99999) }}", repeating("'a'", "n.x ~ n.x"),
             repeating("[]", "[n.x]"), repeating("[]", "[n.x, n.x]"), repeating("[]", "[n.x].index"),
             repeating("'a' * 999999", "n.x | string"), "{{ " + times("("), "{{ a" + times(".b") + " }}",
             "{{ " + times("not "), "{{ 1" + times("+1") + " }}", times("{% if a %}"),
             std::string(1'000'001, 'a')})
      QVERIFY2(outcomeOf(source).failure == Kind::Limit, source.substr(0, 200).c_str());
  }

  void aNamespaceMayHoldItself() {
    QCOMPARE(outcomeOf("{% set n = namespace(a=1) %}{% set n.me = [n] %}{{ n.me[0].me[0].a }}").text, "1");
  }

  void anyMixOfPiecesIsHighlightedWholeAndEndsWell() {
    const auto pieces = split(
        "{{|}}|{%|%}|{#|#}|-|+| |\n|'|\\|raw|endraw|if a|endif|for a in word|endfor|set|(|[|{|1.|é|\xFF",
        '|');
    Random random;
    for (int round = 0; round < 3000; ++round) {
      std::string source;
      for (int64_t count = random.between(0, 14); count > 0; --count)
        source += pieces[random.between(0, std::ssize(pieces) - 1)];
      QCOMPARE(joinedText(jinja::highlighted(source)), source);
      jinja::highlightedAndIndented(source);
      const Outcome outcome = outcomeOf(source);
      QVERIFY2(
          !outcome.failure || (outcome.line >= 1 && outcome.line <= 1 + std::ranges::count(source, '\n')),
          source.c_str());
    }
  }

  void indentingKeepsTheLineBreaksThatReachThePrompt() {
    QCOMPARE(joinedText(jinja::highlightedAndIndented("{{ 'a\nb' }}")), "{{ 'a↵b' }}");
    QCOMPARE(joinedText(jinja::highlightedAndIndented(
                 "{% for m in a %}\n  {% if m %}x\n{{ m -}} \n{% else %}y{% endif %}{% endfor %}")),
             "{% for m in a %}\n  {% if m %}\n    x↵\n    {{ m -}}\n  {% else %}\n    y\n  {% endif %}\n{% "
             "endfor %}\n");
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::JinjaTest)
#include "jinja_test.moc"
