"""Which service the `api` router reaches, by the variables that Claude Code uses. Loads no SDK."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from trigtune.models import ALIASES, DEFAULT_API_MODEL

_CLOUDS = {
    "bedrock": ("Amazon Bedrock", "your AWS account", "Check your AWS credentials and AWS_REGION."),
    "vertex": ("Google Vertex AI", "your Google Cloud project", "Check your Google credentials and CLOUD_ML_REGION."),
    "foundry": ("Microsoft Foundry", "your Azure subscription", "Check the ANTHROPIC_FOUNDRY_* variables."),
}
NO_ACCOUNT = "No API key is set. Set ANTHROPIC_API_KEY, or CLAUDE_CODE_USE_BEDROCK, _VERTEX or _FOUNDRY."


@dataclass(frozen=True)
class Account:
    provider: str
    label: str
    payer: str
    fix: str
    own_server: bool = False

    def is_local(self, model: str) -> bool:
        """Whether to expect the likes of llama.cpp. A gateway to Claude also has its own address."""
        return self.own_server and "claude" not in model.lower()

    def model_id(self, wanted: str | None) -> str:
        wanted = (wanted or os.environ.get("ANTHROPIC_MODEL") or DEFAULT_API_MODEL).removesuffix("[1m]")
        if wanted in ALIASES:
            wanted = os.environ.get(f"ANTHROPIC_DEFAULT_{wanted.upper()}_MODEL") or ALIASES[wanted]
        return f"global.anthropic.{wanted}" if self.provider == "bedrock" and wanted.startswith("claude-") else wanted


def find_account() -> Account | None:
    for provider, details in _CLOUDS.items():
        if os.environ.get(f"CLAUDE_CODE_USE_{provider.upper()}", "").lower() in ("1", "true", "yes", "on"):
            return Account(provider, *details)
    host = base_url_host(os.environ.get("ANTHROPIC_BASE_URL", ""))
    label = f"API at {host}" if host else "Anthropic API"
    own_server = host not in ("", "api.anthropic.com")
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"):
        if os.environ.get(variable):
            return Account("anthropic", label, f"your {variable}", f"Check {variable}.", own_server)
    if own_server:
        return Account("keyless", label, "whoever runs that server", "Set ANTHROPIC_API_KEY.", own_server)
    return None


def base_url_host(url: str) -> str:
    """Without any password that the URL holds, since it is printed."""
    return urlsplit(re.sub(r"[\[\]]", "", url)).netloc.rpartition("@")[2]
