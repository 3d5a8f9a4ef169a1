"""What a run is expected to use, and what that means under its caps."""

import math
from dataclasses import dataclass

from trigtune.backends.protocol import PROBE_MAX_TOKENS, Tokens, most_tokens
from trigtune.jobs.job import Job, paid_by
from trigtune.reporting.results import Usage
from trigtune.sampling.sampler import price_on
from trigtune.skills.listing import Listing
from trigtune.text import count

_LIKELY_REWRITE = Tokens(input=5000, output=2500)


@dataclass(frozen=True)
class Plan:
    name: str
    """Of the folder that the run goes in."""
    listing: Listing
    queries: int
    probes: int
    """Expected, on each model."""
    identity: dict[str, str]
    """What may not differ when the run is resumed."""
    rivals_line: str
    queries_line: str
    listings: int = 1
    rewrites: int = 0


class Forecast:
    def __init__(self, job: Job, plan: Plan) -> None:
        self._job, self._plan, self._budget = job, plan, job.sampler.budget
        router, writer = job.router, job.writer
        cold = min(plan.probes, plan.listings * (4 if plan.listings > 1 else 1))
        # The service caches within a batch only as best it can.
        cold = plan.probes // 2 if router.batched else cold
        requests = [
            (price_on(router, model), router.likely_usage(plan.listing, cached=cached), times)
            for model in router.models
            for cached, times in ((False, cold), (True, plan.probes - cold))
        ]
        requests += [(price_on(writer, writer.model), _LIKELY_REWRITE, plan.rewrites)] if writer else []
        self.cost = sum(price(used) * times for price, used, times in requests if price)
        """Of the models that have a price."""
        self.usage = Usage(
            probes=plan.probes * len(router.models),
            rewrites=plan.rewrites if writer else 0,
            input_tokens=sum(used.all_input * times for _, used, times in requests),
            output_tokens=sum(used.output * times for _, used, times in requests),
            cost_usd=None if job.unpriced else round(self.cost, 4),
        )

    def announce(self) -> None:
        """Say who pays, and how much, before anything is spent."""
        job, budget, say = self._job, self._budget, self._job.progress.say
        say(job.router_line(f"; {self._plan.rivals_line}"))
        if (writer := job.writer) and (writer.kind, writer.model) != (job.router.kind, job.router.models[0]):
            say(f"Rewriter {paid_by(writer, [writer.model])}")
        say(f"Queries  {self._plan.queries_line}")
        limits = [] if job.offline else [f"about {count(self.usage.probes, 'probe')}, at most {budget.max_probes:,}"]
        limits += [] if budget.max_cost is None else [f"about ${self.cost:.2f}, at most ${budget.max_cost:g}"]
        if limits:
            say(f"Budget   {'; '.join(limits)}")
        own_probes, own_cost = job.settings.max_probes or math.inf, job.settings.max_cost or math.inf
        if self.usage.probes > own_probes or self.cost > own_cost:
            say("Your cap is under the estimate, so the run may stop early. It can be resumed.")
        if job.router.batched:
            self._warn_of_many_batches()
        for backend, model in job.unpriced[:1]:
            reason = f"{model} has no known price" if backend.billed else f"{backend.payer} is not billed by the token"
            only = "--max-probes is the only cap" if budget.max_cost is None else "--max-cost does not count its use"
            job.notice(f"As {reason}, {only}." if backend.kind != "custom" else f"With your own router, {only}.")

    def _warn_of_many_batches(self) -> None:
        router, cap = self._job.router, self._budget.max_cost
        most = Tokens(cache_write=2000 + most_tokens(self._plan.listing.text), output=PROBE_MAX_TOKENS)
        prices = filter(None, (price_on(router, model) for model in router.models))
        needed = self._plan.probes * sum(price(most) for price in prices)
        if cap and needed > cap:
            self._job.notice(
                f"The cap must cover each request's worst case, so this takes {math.ceil(needed / cap)} or more "
                f"batches in turn. --max-cost {math.ceil(needed)} sends it at once, for the same likely cost."
            )

    @property
    def refusal(self) -> str | None:
        """A cap that the user set may stop a run midway. A default cap must not take them by surprise."""
        budget, settings, probes = self._budget, self._job.settings, self.usage.probes
        if settings.resume:
            return None
        if settings.max_probes is None and budget.max_probes and probes > budget.max_probes:
            return (
                f"This run needs about {probes:,} probes, over the default cap of {budget.max_probes:,}. "
                f"To allow it, pass --max-probes {probes * 3 // 2}."
            )
        cost = self.cost * min(1, (settings.max_probes or math.inf) / max(1, probes))
        if settings.max_cost is None and budget.max_cost and cost > budget.max_cost:
            return (
                f"This run would cost about ${cost:.2f}, over the default cap of ${budget.max_cost:g}. "
                f"To allow it, pass --max-cost {math.ceil(cost * 1.5)}."
            )
        return None

    def raised_cap(self, reason: str) -> list[object]:
        """The option that lets a run go on after this cap has stopped it."""
        if reason == "max_probes":
            return ["--max-probes", 2 * max(self._budget.max_probes or 0, self.usage.probes)]
        if reason == "max_cost":
            return ["--max-cost", math.ceil(2 * max(self._budget.max_cost or 0, self.cost) + 1)]
        return []
