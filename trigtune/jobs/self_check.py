"""When nothing fires, control probes that name the skill tell a broken measurement from a skill never chosen."""

from trigtune.errors import RouterError
from trigtune.jobs.job import Job
from trigtune.queries.query import Query
from trigtune.text import clip
from trigtune.tuning.board import Board

_CONTROLS = (
    "Use the {name} skill. Load it now with the Skill tool.",
    'Call the Skill tool with skill "{name}" as your first step, and do nothing else.',
)


async def self_check(job: Job, board: Board, description: str, model: str) -> None:
    if job.router.kind not in ("api", "claude-code"):
        return
    job.enter("checking the measurement")
    controls, seen = board.fresh("control", [model]), []
    for control in _CONTROLS:
        query = Query(control.format(name=board.skill), True)
        await controls.fill([description], [query], 1)
        if controls.fired(description, [query]):
            return
        seen += controls.seen(description, query)
    did = "gave no answer"
    if seen:
        did = f"called {', '.join(seen[0].tools)}" if seen[0].tools else f'answered "{clip(seen[0].reply, 80)}"'
    raise RouterError(
        f"The measurement is broken: even when told to load {board.skill}, {model} {did}.\n"
        "Check that this model can call tools and that no policy hides project skills, or choose another --model."
    )
