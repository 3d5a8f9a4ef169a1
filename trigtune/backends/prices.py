"""What tokens cost, from the price list that genai-prices ships."""

import re
from collections.abc import Callable
from functools import cache

from trigtune.backends.protocol import Tokens

Price = Callable[[Tokens], float]
BATCH_DISCOUNT = 0.5


@cache
def price_of(model: str, *, batched: bool = False) -> Price | None:
    """Anthropic's list price in dollars, also for a cloud provider's id of the same model. None if unknown."""
    name = re.search(r"claude-[a-z0-9-]+?(?=-v\d|[^a-z0-9-]|$)", model)
    if name is None:
        return None
    import genai_prices

    try:
        found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name[0], provider_id="anthropic")
    except LookupError:
        return None

    def price(tokens: Tokens) -> float:
        usage = genai_prices.Usage(
            input_tokens=tokens.all_input,
            cache_write_tokens=tokens.cache_write,
            cache_read_tokens=tokens.cache_read,
            output_tokens=tokens.output,
        )
        return float(found.model_price.calc_price(usage)["total_price"]) * (BATCH_DISCOUNT if batched else 1)

    return price
