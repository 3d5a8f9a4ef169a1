import pytest

from trigtune.backends.prices import price_of
from trigtune.backends.protocol import Tokens
from trigtune.models import ALIASES

SOME = Tokens(input=1000, cache_write=2000, cache_read=10_000, output=100)


def test_each_kind_of_token_has_its_own_price():
    # Haiku 4.5, in dollars a million: 1 for input, 1.25 to write the cache, 0.10 to read it, and 5 for output.
    assert price_of("claude-haiku-4-5")(SOME) == pytest.approx((1000 + 2500 + 1000 + 500) / 1e6)


@pytest.mark.parametrize("model", ALIASES.values())
def test_every_current_model_has_a_price_and_a_batch_halves_it(model):
    assert price_of(model)(SOME) == 2 * price_of(model, batched=True)(SOME) > 0
    assert price_of(model)(Tokens()) == 0


@pytest.mark.parametrize(
    "spelling",
    ["global.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001", "claude-haiku-4-5[1m]"],
)
def test_another_id_of_the_same_model_has_its_price(spelling):
    assert price_of(spelling)(SOME) == price_of("claude-haiku-4-5")(SOME)


@pytest.mark.parametrize("model", ["smol", "claude-unheard-of"])
def test_an_unknown_model_has_no_price(model):
    assert price_of(model) is None
