"""The `api` router on each service, through the SDK's own client for it."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.backends.rig import MODEL, put
from tests.loopback import Fault, skill, status
from trigtune.backends.api.account import find_account
from trigtune.backends.api.batch import BatchClient
from trigtune.errors import InputError, RouterError, RunStopped
from trigtune.models import DEFAULT_API_MODEL


def google_key(server, folder):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {
        "type": "service_account",
        "project_id": "dummy",
        "client_email": "dummy@example.invalid",
        "private_key": key.decode(),
        "token_uri": f"{server.url}/token",
    }
    return str(put(folder / "google.json", json.dumps(account)))


@pytest.fixture
def use(server, fenced, monkeypatch, tmp_path):
    """Sets a service's variables. The dummy Anthropic key stays set beside a cloud's."""
    services = {
        "bedrock": lambda: {
            "AWS_ACCESS_KEY_ID": "AKIADUMMY",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_REGION": "us-east-1",
        },
        "vertex": lambda: {
            "GOOGLE_APPLICATION_CREDENTIALS": google_key(server, tmp_path),
            "ANTHROPIC_VERTEX_PROJECT_ID": "dummy",
            "CLOUD_ML_REGION": "global",
        },
        "foundry": lambda: {"ANTHROPIC_FOUNDRY_API_KEY": "dummy-foundry-key"},
    }

    def choose(name):
        chosen = {f"CLAUDE_CODE_USE_{name.upper()}": "1", f"ANTHROPIC_{name.upper()}_BASE_URL": f"{server.url}/{name}"}
        for variable, value in (chosen | services[name]()).items():
            monkeypatch.setenv(variable, value)

    return choose


@pytest.mark.parametrize(
    ("cloud", "path", "credential", "payer"),
    [
        ("bedrock", f"model/global.anthropic.{MODEL}/invoke", "Credential=AKIADUMMY", "AWS"),
        (
            "vertex",
            f"projects/dummy/locations/global/publishers/anthropic/models/{MODEL}:rawPredict",
            "dummy-google-token",
            "Google",
        ),
        ("foundry", "v1/messages", "dummy-foundry-key", "Azure"),
    ],
    ids=["bedrock", "vertex", "foundry"],
)
def test_a_cloud_is_reached_with_its_own_credential(rig, server, use, cloud, path, credential, payer):
    use(cloud)
    server.route, server.rewrite = lambda request: skill("commits"), lambda request: ["One."]
    rig.open("api")
    assert (rig.probe().skills, rig.write().candidates) == (("commits",), ["One."])
    assert payer in rig.router.payer
    assert [request.path for request in server.requests] == [f"/{cloud}/{path}"] * 2
    headers = json.dumps([request.headers for request in server.requests])
    assert credential in headers
    assert "sk-ant-dummy" not in headers


def test_a_clouds_own_error_message_is_shown(rig, server, use):
    class Denied(Fault):
        @property
        def body(self):
            return {"message": "Access to the model is not granted"}

    use("bedrock")
    server.fault = lambda request: Denied("status", 403)
    with pytest.raises(RouterError, match=r"not granted.*AWS credentials"):
        rig.open("api").probe()


def test_a_cloud_that_is_half_set_up_names_the_fix(rig, use, monkeypatch):
    use("vertex")
    monkeypatch.delenv("CLOUD_ML_REGION")
    with pytest.raises(RouterError, match=r"not set up.*CLOUD_ML_REGION"):
        rig.open("api").probe()


def test_a_cloud_has_no_batches(use):
    use("foundry")
    with pytest.raises(InputError, match="--batch"):
        BatchClient(find_account(), None, print)


def test_a_local_server_needs_no_key_and_is_sent_no_effort(rig, server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert rig.open("api", model="smol").probe().outcome("commits") == "answered"
    assert server.requests[0].model == "smol"
    assert "output_config" not in server.requests[0].body
    assert rig.router.payer == "whoever runs that server"


def test_a_rate_limit_that_lasts_stops_the_run(api, server):
    server.fault = lambda request: status(429, retry_after=3600)
    with pytest.raises(RunStopped, match="60 minutes"):
        api.probe()


def test_anthropics_own_address_is_no_account(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    assert find_account() is None


def test_a_password_in_the_address_is_not_shown(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://me:hunter2@gateway.invalid:8443/v1")
    assert find_account().label == "API at gateway.invalid:8443"


def test_a_model_is_chosen_by_the_option_then_the_environment(server, use, monkeypatch):
    assert find_account().model_id(None) == DEFAULT_API_MODEL
    monkeypatch.setenv("ANTHROPIC_MODEL", "opus[1m]")
    assert [find_account().model_id(name) for name in (None, "haiku")] == ["claude-opus-5-6", "claude-haiku-5-5"]
    use("bedrock")
    monkeypatch.setenv("ANTHROPIC_DEFAULT_OPUS_MODEL", "eu.anthropic.claude-opus-5-6")
    assert find_account().model_id(None) == "eu.anthropic.claude-opus-5-6"
