from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = (
        "Read the reservations that changed in Apaleo since the last sync, and send the engine "
        "those whose people changed. This catches what Apaleo's webhook missed."
    )
    kind = Run.Kind.RECONCILE
