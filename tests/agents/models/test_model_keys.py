"""Where keys and requests go."""

import httpx2
import pytest

from pokegym_agents import ModelError, SetupError, load_model
from pokegym_agents.models.spec import ModelSpec

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated")

PROVIDERS = [
    ("openai:gpt-4o", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ("anthropic:claude-sonnet-4-6", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    ("google:gemini-2.5-flash", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
]
OTHER_SECRETS = {
    "OPENAI_ORG_ID": "org-secret",
    "OPENAI_PROJECT_ID": "project-secret",
    "OPENAI_CUSTOM_HEADERS": "Authorization: Bearer header-secret",
    "ANTHROPIC_AUTH_TOKEN": "token-secret",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: header-secret",
    "GEMINI_API_KEY": "older-secret",
}


@pytest.fixture(autouse=True)
def _environment(monkeypatch, server):
    server.script = [server.greeting]
    for _, key, url in PROVIDERS:
        monkeypatch.setenv(key, f"{key}-secret")
        monkeypatch.delenv(url, raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def greet(name, **settings):
    return load_model(name, max_tokens=100, retries=0, **settings).ask("Hello").text


@pytest.mark.parametrize(("name", "key", "url"), PROVIDERS)
def test_a_base_url_alone_gets_nothing_from_the_environment(server, monkeypatch, name, key, url):
    for variable, value in OTHER_SECRETS.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv(url, f"{server.url}/another-tenant")
    greet(name, base_url=server.url)
    greet(name, base_url=server.url, key_env=key)

    alone, named = (str(headers) for headers in server.headers)
    assert "secret" not in alone
    assert (named.count("secret"), f"{key}-secret" in named) == (1, True)


@pytest.mark.parametrize(("name", "key", "url"), PROVIDERS)
def test_the_key_goes_to_the_address_in_the_providers_own_variable(server, monkeypatch, name, key, url):
    monkeypatch.setenv(url, server.url)
    greet(name)
    assert f"{key}-secret" in str(server.headers[0])


def test_the_provider_gets_its_key_and_its_own_field_for_the_limit(server, monkeypatch):
    seen = []

    async def intercept(transport, request):
        seen.append(request)
        return httpx2.Response(200, json=server.completion("Yes.")[1])

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", intercept)
    reply = load_model("openai:gpt-4o", max_tokens=100).ask("Hello")
    assert (seen[0].url.host, seen[0].headers["Authorization"]) == (
        "api.openai.com",
        "Bearer OPENAI_API_KEY-secret",
    )
    assert reply.parameters == {"max_completion_tokens": 100}


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        ({}, "sends $OPENAI_API_KEY to api.openai.com."),
        ({"base_url": "https://eu.api.openai.com/v1"}, "sends $OPENAI_API_KEY to eu.api.openai.com."),
        ({"base_url": "https://lab.test", "key_env": "GOOGLE_API_KEY"}, "sends $GOOGLE_API_KEY to lab.test."),
        ({"base_url": "http://api.openai.com/v1"}, "no key to api.openai.com; to send $OPENAI_API_KEY"),
        ({"base_url": "https://api.openai.com.test"}, "give the model key_env=OPENAI_API_KEY."),
        ({"base_url": "https://lab.test", "moved_from": "https://api.openai.com/v1"}, "no key to lab.test"),
    ],
)
def test_the_route_of_the_key_is_one_sentence(settings, route):
    assert route in ModelSpec(name="openai:gpt-4o", **settings).key_route()


def test_a_server_that_wanted_the_withheld_key_gets_the_remedy(server):
    server.script = [server.error(401, "invalid_api_key", "Who are you?")]
    with pytest.raises(ModelError, match="key_env=OPENAI_API_KEY"):
        greet("openai:gpt-4o", base_url=server.url)


def test_a_key_that_a_reply_quotes_is_hidden(server):
    server.script = [server.completion("Bad key OPENAI_API_KEY-secret", reasoning="OPENAI_API_KEY-secret?")]
    assert (
        greet("openai:gpt-4o", base_url=server.url)
        == "<think>$OPENAI_API_KEY?</think>Bad key $OPENAI_API_KEY"
    )


def test_a_server_that_has_moved_is_asked_at_its_new_address_under_its_old_identity(server):
    before = ModelSpec(name="openai:gpt-4o", base_url="http://127.0.0.1:1", max_tokens=100)
    moved = {"base_url": server.url, "moved_from": before.base_url}
    identity = ModelSpec(name=before.name, max_tokens=100, **moved).identity()
    assert list(identity.items()) == list(before.identity().items())
    assert greet(before.name, **moved) == "Yes."


@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("all_proxy", "socks5")])
def test_a_server_on_loopback_is_reached_without_the_proxy(server, monkeypatch, variable, scheme):
    monkeypatch.setenv(variable, server.url.replace("http", scheme))
    assert greet("openai:gpt-4o", base_url=server.url) == "Yes."
    assert server.paths == ["/chat/completions"], "a proxy is sent the whole URL"


def test_a_proxy_that_fails_is_named(server, monkeypatch):
    server.script = [(502, "")]
    monkeypatch.setenv("http_proxy", server.url)
    with pytest.raises(ModelError, match=r"status 502.*the proxy in \$http_proxy"):
        greet("openai:gpt-4o", base_url="http://model.invalid")

    monkeypatch.setenv("http_proxy", server.url.replace("http://", "gopher://me:secret@"))
    with pytest.raises(SetupError, match=r"the proxy in \$http_proxy") as caught:
        greet("openai:another", base_url="http://model.invalid")
    assert "secret" not in str(caught.value)
