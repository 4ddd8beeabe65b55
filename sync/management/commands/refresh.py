from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = (
        "Ask the engine about every guest id that the connector has stored. A merged guest's id "
        "is replaced, and a split guest is listed under Splits for you to decide."
    )
    kind = Run.Kind.REFRESH
