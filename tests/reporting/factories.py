"""Small results to render. Each factory takes any field of its model as an override."""

from trigtune.reporting.results import (
    AuditResult,
    Candidate,
    Confirmation,
    Estimate,
    EvalResult,
    Gate,
    GateCheck,
    HeldOut,
    ListingUse,
    Measurement,
    OptimizeResult,
    RouterInfo,
    Row,
    SkillMeasurement,
    Stop,
    Theft,
    Trial,
    Usage,
)
from trigtune.reporting.summarise import summarise
from trigtune.skills.frontmatter import description_line

ORIGINAL = "Helps with commit messages for a git repository."
BEST = "Writes Conventional Commits messages for a git repository. Use when asked to word, squash or amend a commit."
JAPANESE = "会議の文字起こしやメモから、決定事項と担当者つきの宿題を整理した議事録を作成する。"
HOSTILE = "<script>alert(1)</script> a|b [red]x[/red] =1+1 `tick` **bold** @octocat #12 [a](http://x.test) &amp;"
STOP = Stop(reason="max_probes", message="Reached 40 probes.", resume_command="trigtune optimize --resume reports/r")
OFFLINE = RouterInfo(kind="offline", model="tf-idf", models=["tf-idf"], label="offline preview", payer="nobody")


def router(*models, **fields):
    models = list(models or ["sonnet"])
    defaults = {"kind": "api", "model": models[0], "models": models, "label": "Anthropic API", "payer": "your key"}
    return RouterInfo(**defaults | fields)


def row(query, should_trigger=True, triggers=4, runs=4, **fields):
    rate = triggers / runs if runs else None
    elsewhere = sum(fields.get("taken_by", {}).values()) + fields.get("other_work", 0)
    defaults = {
        "errors": 0,
        "trigger_rate": rate,
        "passed": None if rate is None else (rate >= 0.5) == should_trigger,
        "answered": runs - triggers - elsewhere,
    }
    return Row(query=query, should_trigger=should_trigger, triggers=triggers, runs=runs, **defaults | fields)


def measurement(rows):
    return Measurement(results=rows, summary=summarise(rows))


def trial(rows, **fields):
    train, test = (summarise([row for row in rows if row.split == side]) for side in ("train", "test"))
    return Trial(results=rows, train=train, test=test, **fields)


def candidate(description, rows, **fields):
    defaults = {"description": description, "source": "rewriter", "iteration": 2, "status": "dropped"}
    return Candidate(**dict(trial(rows)) | defaults | fields)


def rows(good=True):
    fired = 4 if good else 0
    return [
        row("write a commit message for this diff", split="train"),
        row("amend the last one so it says why", triggers=fired, split="train"),
        row("who last touched this line?", False, 0, split="train"),
        row("what should I call this change?", triggers=fired, split="test"),
        row("squash these and word it properly", triggers=1, taken_by={"git-history": 3}, split="test"),
        row("draft the release notes", False, 0, split="test"),
    ]


def perfect_rows():
    return [row(old.query, old.should_trigger, 4 * old.should_trigger, split=old.split) for old in rows()]


def unsampled_rows():
    return [row(old.query, old.should_trigger, 0, 0, split=old.split) for old in rows()]


def _run():
    usage = Usage(probes=96, input_tokens=120_000, output_tokens=4000, cost_usd=0.42, seconds=38)
    return {
        "trigtune_version": "1.0",
        "created": "2027-01-04",
        "run_dir": "reports/r",
        "router": router(),
        "usage": usage,
    }


def _names(name):
    return {"skill_name": name, "folder": name, "skill_path": f"{name}/SKILL.md", "queries_path": f"{name}/q.json"}


def optimized(before=None, after=None, *, old=ORIGINAL, new=BEST, others=(), **fields):
    before, after = before or rows(good=False), after or rows()
    candidates = [candidate(old, before, source="original", iteration=1, status="finalist"), *others]
    defaults = {
        "verdict": "improved",
        "exit_reason": "all_passed",
        "original_description": old,
        "best_description": new,
        "description_line": description_line(new),
        "original": trial(before),
        "best": trial(after),
        "candidates": candidates + ([candidate(new, after, status="best")] if new != old else []),
        "confirmation": Confirmation(pairs=6, better=5, worse=0, wins_needed=0),
    }
    return OptimizeResult(**_run() | _names("commit-writer") | defaults | fields)


def unchanged(results, **fields):
    return optimized(results, results, new=ORIGINAL, confirmation=None, **{"verdict": "unchanged"} | fields)


def skill(name, results=None, **fields):
    results = results or [old.model_copy(update={"split": None}) for old in rows()]
    return SkillMeasurement(**_names(name) | dict(measurement(results)) | {"description": ORIGINAL} | fields)


def evaluated(results=None, **fields):
    return EvalResult(**_run() | dict(skill("commit-writer", results)) | fields)


def audited(skills=None, **fields):
    skills = [skill("commit-writer"), skill("git-history", perfect_rows())] if skills is None else skills
    defaults = {
        "folder": "skills",
        "skills": skills,
        "thefts": [
            Theft(owner=owner.folder, taken_by=taker, query=row.query, rate=times / row.runs)
            for owner in skills
            for row in owner.results
            for taker, times in row.taken_by.items()
        ],
        "listing": ListingUse(skills=len(skills), characters=1200, budget=8000, over_budget=[]),
        "next_command": "trigtune optimize skills/commit-writer",
    }
    return AuditResult(**_run() | defaults | fields)


def library(size):
    """An audit of skills with 20 queries each, every one of which loses some to a neighbour."""
    names = [f"skill-for-topic-{number}" for number in range(size)]

    def queries(number):
        lost = {"triggers": 1, "taken_by": {names[(7 * number + 1) % size]: 3}}
        wanted = [row(f"please do job {n} of topic {number}", **lost if n <= number % 5 else {}) for n in range(10)]
        return wanted + [row(f"near miss {n} of topic {number}", False, 0) for n in range(10)]

    return audited([skill(name, queries(number)) for number, name in enumerate(names)])


def gate(*statuses, skill="commit-writer", message="the score is 81%."):
    checks = [GateCheck(skill=skill, model="sonnet", kind="fail_under", status=s, message=message) for s in statuses]
    return Gate(passed=not {"failed", "error"} & set(statuses), checks=checks)


def estimate(**fields):
    usage = Usage(probes=100, rewrites=2, input_tokens=120_000, output_tokens=4000, cost_usd=0.42)
    return Estimate(**{"router": router(), "usage": usage, "max_probes": 400, "max_cost": 5.0} | fields)


def saturated(text):
    """One result of each command, with `text` in every place where a user's text can land."""
    results = [
        row(text, triggers=0, taken_by={text: 3}, split="test", reply=text),
        row(text, False, split="train"),
        row(f"{text} again", triggers=0, runs=0, errors=2, split="train"),
    ]
    shared = {
        "folder": text,
        "run_dir": text,
        "notices": [text],
        "router": router(text, "haiku", label=text, payer=text, rewriter=text),
        "stopped": Stop(reason="max_cost", message=text, resume_command=text),
    }
    one_skill = shared | _names(text) | {"diagnosis": [text, text], "rivals": [text]}
    measured, failed = measurement(results), gate("failed", skill=text, message=text)
    by_model = {text: measured, "haiku": measured}
    both = trial(results, by_model={text: trial(results), "haiku": trial(results)})
    theft = Theft(owner=text, taken_by=text, query=text, rate=1)
    return [
        optimized(
            results,
            results,
            old=text,
            new=f"{text} more",
            others=[candidate(f"{text} mine", results, source="author", status="steals", thefts=[theft])],
            original=both,
            best=both,
            held_out=HeldOut(queries_path=text, original=measured, best=measured),
            **one_skill,
        ),
        evaluated(results, description=text, by_model=by_model, gate=failed, **one_skill),
        audited(
            [skill(text, results, description=text, by_model=by_model, carried_over=True)],
            without_queries=[text],
            left_out={text: text},
            listing=ListingUse(skills=1, characters=9000, budget=8000, over_budget=[text]),
            next_command=text,
            gate=failed,
            **shared,
        ),
    ]
