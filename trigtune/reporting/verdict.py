"""The verdict of `optimize` in words, and how far to trust it."""

from trigtune.reporting.blocks import Headline
from trigtune.reporting.figures import percent
from trigtune.reporting.results import Confirmation, OptimizeResult
from trigtune.text import count

GOOD_SCORE = 0.85
_REMEDY = (
    "To settle it, add queries like those on which the two differed, and run again with this wording as --candidate."
)
_WHY_UNCHANGED = {
    "all_passed": "a candidate got every train query right, but none beat the original on the test queries.",
    "little_to_gain": "nothing beat the original, and the train queries left too little to gain for another round.",
    "max_iterations": "nothing beat the original in the rounds that --max-iterations allows.",
    "max_candidates": "none of the candidates that --max-probes has room for beat the original.",
    "no_gain": "no candidate beat the original.",
    "no_candidates": "the rewriter gave no usable candidate.",
    "shortened": "no shorter candidate did as well as the original.",
    "wording_not_the_cause": "no description made the skill trigger at all, so the wording is not the cause.",
    "max_probes": "nothing had beaten the original when the run reached --max-probes.",
    "max_cost": "nothing had beaten the original when the run reached --max-cost.",
    "usage_limit": "nothing had beaten the original when the run reached a usage limit.",
    "rewriter_failed": "nothing had beaten the original when the rewriter failed.",
}


def is_rewritten(result: OptimizeResult) -> bool:
    """The verdict does not tell: an offline run is a draft even when the original won."""
    return result.best_description != result.original_description


def headline(result: OptimizeResult) -> Headline:
    match result.verdict:
        case "improved":
            sentence = f"fresh samples on the test queries confirm it{_tally(result.confirmation)}."
            return Headline("Improved", sentence, "good")
        case "unconfirmed":
            return Headline("Unconfirmed", _why_unconfirmed(result), "doubtful")
        case "draft" if not is_rewritten(result):
            return Headline("Draft", _why_unchanged(result), "doubtful")
        case "draft":
            return Headline("Draft", "only the offline router has judged this description.", "doubtful")
        case "unchanged":
            return Headline("Unchanged", _why_unchanged(result), "good" if _is_good(result) else "doubtful")


def qualifications(result: OptimizeResult) -> list[str]:
    if not is_rewritten(result):
        return _advice_when_unchanged(result)
    sentences = []
    if result.verdict == "unconfirmed":
        sentences.append(_what_would_settle(result))
    elif result.shorten:
        sentences.append(f"It is {_shorter(result)}.")
    if _won_on_test(result):
        unbiased = " The held-out queries had no part in that choice." if result.held_out else ""
        sentences.append(f"The test score chose the winner, so it is optimistic.{unbiased}")
    return sentences


def _won_on_test(result: OptimizeResult) -> bool:
    return (result.best.test.score or 0) > (result.original.test.score or 0)


def _tally(confirmation: Confirmation | None) -> str:
    return f" ({confirmation.better} better, {confirmation.worse} worse)" if confirmation else ""


def _shorter(result: OptimizeResult) -> str:
    return f"shorter ({count(len(result.best_description), 'character')}, from {len(result.original_description):,})"


def _why_unconfirmed(result: OptimizeResult) -> str:
    paired = result.confirmation if result.confirmation and result.confirmation.pairs else None
    if result.stopped:
        return f"the run stopped before fresh samples could confirm a gain{_tally(paired)}."
    if result.shorten and not (paired and paired.worse > paired.better):
        return f"it is {_shorter(result)} and no worse as far as the samples show."
    if paired:
        lead = "it did best on the test queries" if _won_on_test(result) else "it tied on test and won on train"
        return f"{lead}, but fresh samples do not confirm it{_tally(paired)}."
    if not result.best.test.total:
        return "there are no test queries, so the gain is on train alone."
    if _won_on_test(result):
        return "it did best on the test queries, but there are no fresh samples to confirm it."
    return "the two descriptions did not differ on the test queries, so the gain is on train alone."


def _what_would_settle(result: OptimizeResult) -> str:
    if result.confirmation and result.confirmation.pairs:
        if result.confirmation.worse >= max(1, result.confirmation.better) and not result.stopped:
            return "It lost as often as it won. Keep the original, or add queries to settle it."
        wins = count(result.confirmation.wins_needed, "more pair")
        return f"It would have to win {wins} of samples in a row. {_REMEDY}"
    if result.stopped:
        return "To settle it, resume the run."
    if not result.best.test.total:
        return "To settle it, keep some queries for the test side with --holdout."
    if result.shorten:
        return "To be surer, add queries, or compare the two on others with --held-out."
    return "To settle it, add queries like those that the original fails, and run again with this as --candidate."


def _original_score(result: OptimizeResult) -> tuple[str, float | None]:
    original = result.original
    return ("train", original.train.score) if original.test.score is None else ("test", original.test.score)


def _is_good(result: OptimizeResult) -> bool:
    scores = [side.score for side in (result.original.train, result.original.test) if side.score is not None]
    return not result.stopped and result.router.kind != "offline" and min(scores, default=0) >= GOOD_SCORE


def _why_unchanged(result: OptimizeResult) -> str:
    if not result.stopped and any(candidate.status == "steals" for candidate in result.candidates):
        return "nothing beat the original without taking a rival's queries."
    if result.exit_reason == "all_passed" and result.original.train.score == 1:
        return "the original already gets every train query right."
    if result.shorten and result.exit_reason in ("no_gain", "max_iterations"):
        return _WHY_UNCHANGED["shortened"]
    return _WHY_UNCHANGED.get(result.exit_reason, "nothing beat the original.")


def _advice_when_unchanged(result: OptimizeResult) -> list[str]:
    side, score = _original_score(result)
    if result.stopped or score is None or result.exit_reason == "wording_not_the_cause":
        return []
    if result.router.kind == "offline":
        return ["The description is unchanged, so there is nothing to paste."]
    if _is_good(result):
        return [f"That is a good result: it scores {percent(score)} on {side}, and there is nothing to paste."]
    if (result.original.train.score or 0) >= GOOD_SCORE:
        return [
            f"It scores only {percent(score)} on test, which the rewriter never sees. "
            "Add queries like those that fail, and run again."
        ]
    return [
        "There is nothing to paste. Check the labels of the failing queries, or steer the rewriter with --guidance."
    ]
