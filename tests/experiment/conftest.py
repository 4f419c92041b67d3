import pytest

from tests.experiment.serving import Server


@pytest.fixture
def idle_server(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def own_server(idle_server):
    idle_server.start()
    yield idle_server
    idle_server.kill()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    shared = Server(tmp_path_factory.mktemp("otree"))
    shared.start()
    yield shared
    shared.kill()


@pytest.fixture
def visit(browser):
    """Opens a link in a browser of its own. No page may raise an error."""
    contexts, errors = [], []

    def new_visitor(link, cookies=(), **device):
        contexts.append(browser.new_context(**device))
        contexts[-1].add_cookies(cookies)
        contexts[-1].on("weberror", lambda error: errors.append(error.error))
        page = contexts[-1].new_page()
        page.goto(link)
        return page

    yield new_visitor
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def teach(server, visit):
    """Opens one of the teacher's pages, logged in."""
    cookies = [{"name": "session", "value": server.teacher.cookies["session"], "url": server.url}]
    return lambda path, **device: visit(f"{server.url}/{path}", cookies, **device)
