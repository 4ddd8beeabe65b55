from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = "Read each held guest id from the engine: follow merges and mark splits."
    kind = Run.Kind.REFRESH
