import pytest

from tests.harness import databases, leaks
from tests.harness.processes import FEW_WORKERS
from tests.harness.site import Site


@pytest.fixture
def site(tmp_path):
    with databases.of_its_own() as url, Site(tmp_path) as site:
        site.environment |= {"DATABASE_URL": url, "CONNECTOR_DATA_DIR": tmp_path / "data"}
        site.environment |= FEW_WORKERS
        # Tests move Apaleo's clock on. It starts behind ours, so that no edit is in the future.
        site.apaleo.clock.advance(-3600)
        yield site
    output = "\n".join(process.stdout + process.stderr for process in site.processes)
    assert "Traceback" not in output
    assert leaks.found_in(output, leaks.private_values(site)) == []
