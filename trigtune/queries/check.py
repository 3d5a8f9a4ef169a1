"""What is weak in a query set. Only a set that `optimize` would refuse is an error."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from trigtune.queries.query import Query, QuerySet
from trigtune.queries.split import MIN_OF_EACH_KIND
from trigtune.similarity import group_near_duplicates, terms
from trigtune.skills.lint_checks import Issue
from trigtune.skills.skill import Skill
from trigtune.text import clip, count, some

ADVISED_OF_EACH_KIND = 8
_MOST_LOPSIDED = 3
# Six queries that all change the same way are the fewest that pass a two-sided sign test at 5%.
_FEWEST_CHANGES = 6
_STEM = 5
_FILLER = terms(
    "a about after all also am an and any are as at be been before but by can could d did do does for from get give "
    "had has have help here how i if in into is it its just let like ll m make me my need no not now of on one or our "
    "out please s should so some t tell than that the their them then there these they this to up us use used user "
    "users using ve want was we what when where which who why will with would you your "
    "帮我 一下 一个 这个 什么 怎么 如何 我的 可以 请问"
)
_HIRAGANA = re.compile("[\u3041-\u309f]")


def query_issues(query_set: QuerySet, skill: Skill) -> Iterator[Issue]:
    wanted = [query for query in query_set.queries if query.should_trigger]
    unwanted = [query for query in query_set.queries if not query.should_trigger]
    yield from _size_issues(len(wanted), len(unwanted))
    yield from _near_duplicates(query_set.queries)
    if query_set.repeats:
        message = f"A repeated query counts once: {_examples(query_set.repeats)}"
        yield Issue("repeated", "warning", message, "Delete the repeats")
    if query_set.cut:
        message = f'" #" starts a YAML comment, which ends the query early: {_examples(query_set.cut)}'
        yield Issue("query-cut", "warning", message, "Put the query in quotes")
    if query_set.commands:
        message = f"A slash command starts a skill with no routing, so it is set aside: {_examples(query_set.commands)}"
        yield Issue("slash-command", "warning", message, "Ask for the task in words")
    if giveaways := _giveaways(wanted, skill):
        message = f"The skill is named in {count(len(giveaways), 'query')}, whatever its description says: "
        yield Issue("giveaway", "warning", message + _examples(giveaways), "Ask for the task without the name")
    if distant := _distant(unwanted, wanted, skill):
        message = (
            f"No subject word of the skill or its should-trigger queries is in {len(distant):,} of the "
            f"{len(unwanted):,} should-not queries: {_examples(distant)}"
        )
        yield Issue("far-negative", "warning", message, "Use near misses: the same subject, but another task")
    if query_set.unreviewed:
        message = "The labels are model-labelled and unreviewed"
        yield Issue("unreviewed", "warning", message, 'Check each one, then set "reviewed": true')


def detectable_difference(queries: Sequence[Query]) -> float | None:
    """The change of score when the fewest queries that could convince go from wrong to right."""
    return _FEWEST_CHANGES / len(queries) if len(queries) >= _FEWEST_CHANGES else None


def _size_issues(wanted: int, unwanted: int) -> Iterator[Issue]:
    sizes = f"The set has {wanted:,} should-trigger and {unwanted:,} should-not queries"
    fewer, more = sorted((wanted, unwanted))
    if fewer < MIN_OF_EACH_KIND:
        message = f"{sizes}, and optimize needs at least {MIN_OF_EACH_KIND} of each"
        yield Issue("too-few", "error", message, "Add more; about 10 of each works well")
    elif fewer < ADVISED_OF_EACH_KIND:
        message = f"{sizes}, so one query can move the score by {50 / fewer:.0f} points"
        yield Issue("too-few", "warning", message, "Add more; about 10 of each works well")
    if more > _MOST_LOPSIDED * max(fewer, 1):
        rarer = "should-trigger" if wanted < unwanted else "should-not"
        message = f"{sizes}, and each kind makes half of the score"
        yield Issue("imbalance", "warning", message, f"Add {rarer} queries")


def _near_duplicates(queries: Sequence[Query]) -> Iterator[Issue]:
    for group in group_near_duplicates([query.text for query in queries]):
        alike = [queries[index] for index in group]
        if len(alike) > 1:
            same_label = len({query.should_trigger for query in alike}) == 1
            fix = "Keep one, and reword the rest" if same_label else "Check that their labels are meant to differ"
            yield Issue("near-duplicate", "warning", f"These queries nearly coincide: {_examples(alike)}", fix)


def _giveaways(wanted: Sequence[Query], skill: Skill) -> list[Query]:
    """`pdf` and `code review` are ordinary words. `code-review`, `/pdf` and `the pdf skill` are the skill's name."""
    spellings = []
    for name in {_folded(skill.name), _folded(skill.title)}:
        words = "[-_ ]".join(map(re.escape, re.split("[-_ ]", name)))
        spellings += [rf"(?<![\w.])[/$]{words}", rf"{words}[`'\"」]? ?(skill|スキル|技能)", rf"skill:? [`'\"]?{words}"]
        if re.search("[-_]", name):
            spellings.append(re.escape(name))
    named = re.compile(rf"(?<![a-z0-9_-])({'|'.join(spellings)})(?![a-z0-9_-])")
    return [query for query in wanted if named.search(_folded(query.text))]


def _distant(unwanted: Sequence[Query], wanted: Sequence[Query], skill: Skill) -> list[Query]:
    """Words are a rough guide to nearness, so this speaks only when over a third of the negatives share none."""
    subject = _subject_words(" ".join([skill.name, skill.entry().text, *(query.text for query in wanted)]))
    distant = [query for query in unwanted if subject.isdisjoint(_subject_words(query.text))]
    return distant if 3 * len(distant) > len(unwanted) else []


def _subject_words(text: str) -> set[str]:
    return {term.removesuffix("s")[:_STEM] for term in terms(text) - _FILLER if not _HIRAGANA.search(term)}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _examples(queries: Sequence[Query]) -> str:
    return some([f'{query.row} ("{clip(query.text, 40)}")' for query in queries], 4)
