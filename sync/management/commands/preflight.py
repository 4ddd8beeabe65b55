from typing import Any

from connections import startup
from connections.access import Clients
from connections.clients.retry import RetryPolicy
from connections.commands import ConnectionsCommand
from connections.models import Connection
from sync.tenant import preflight


class Command(ConnectionsCommand):
    help = (
        "Check that a connection's Apaleo credentials, permissions and engine key work. It "
        "changes nothing, so it is safe with a draft of the connections file."
    )
    only_looks = True

    def handle_connection(self, connection: Connection, **options: Any) -> bool:
        startup.migrate(only_if_new=True)
        self.stdout.write(f"{connection}:")
        verdicts = set()
        clients = Clients.unchecked(connection, RetryPolicy(for_faults=2, for_throttling=20))
        for check in preflight.checks(clients):
            self.stdout.write(f"  {check.verdict:<8} {check.subject}: {check.detail}")
            verdicts.add(check.verdict)
        return preflight.FAILED not in verdicts
