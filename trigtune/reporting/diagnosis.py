"""What a skill's misses have in common, where the remedy is something other than new wording."""

import re
from collections import Counter
from collections.abc import Sequence

from trigtune.reporting.results import Row
from trigtune.text import clip, count

_POINTS_AT_FILES = re.compile(
    r"\b(this|these|my|our|the attached)\s+(\w+\s+)?(code|files?|functions?|class|module|script|repo\w*|project|folder"
    r"|codebase|diff|changes|branch|documents?|spreadsheet|tests?)\b|\b[\w-]+\.(py|[jt]sx?|go|rs|java|md|csv|pdf|xlsx)\b"
    r"|この(コード|ファイル|関数|リポジトリ|プロジェクト|差分)|这(段代码|个文件|个项目)",
    re.IGNORECASE,
)


def what_it_did(rows: Sequence[Row]) -> str:
    ways = Counter({"answered directly": sum(row.answered for row in rows)})
    ways["did other work"] = sum(row.other_work for row in rows)
    for row in rows:
        ways.update({f"went to {rival}": times for rival, times in row.taken_by.items()})
    return ", ".join(f"{way} {count(times, 'time')}" for way, times in (+ways).most_common(4)) or "chose no skill"


def diagnose(rows: Sequence[Row], *, has_workspace: bool, wordings_alike: int = 0) -> list[str]:
    """`wordings_alike` is the number of descriptions tried, if none of them changed any outcome."""
    wanted = [row for row in rows if row.should_trigger and row.runs]
    missed = [row for row in wanted if not row.passed]
    if not missed:
        return []
    findings = []
    if wordings_alike:
        findings.append(
            f"Wording is not the cause: {wordings_alike} descriptions missed alike. "
            f"Instead the model {what_it_did(missed)}."
        )
    elif not any(row.triggers for row in rows):
        findings.append(f"The skill was never chosen. Instead the model {what_it_did(missed)}.")
    pointers = [found[0] for row in missed if not row.taken_by and (found := _POINTS_AT_FILES.search(row.query))]
    if pointers and not has_workspace:
        findings.append(
            f"The probes ran in an empty folder, and {len(pointers)} of the missed queries may need files "
            f'("{clip(pointers[0], 40)}"). --workspace FOLDER supplies them.'
        )
    elif len(missed) > 1 and 2 * sum(row.answered for row in missed) > sum(row.runs for row in missed):
        findings.append(
            "Most misses were answered directly. A model skips a skill when it sees no need of help, so check that "
            "those queries call for something that only the skill has."
        )
    return findings
