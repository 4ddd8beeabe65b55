from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = "Read every booking and reservation, and submit those whose people changed."
    kind = Run.Kind.FULL
