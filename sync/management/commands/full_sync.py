from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = (
        "Read every reservation and booking in Apaleo, and send the engine those whose people are "
        "new or have changed. What is sent cannot be taken back, so run `preview` before the "
        "first."
    )
    kind = Run.Kind.FULL
